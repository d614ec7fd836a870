.nr LL 2i
.ds CH
.LP
The first official tide tables were printed in Z\[:u]rich for the international
committee. The international committee distributed the international tables, and its
representatives recommended comprehensive measurements.
