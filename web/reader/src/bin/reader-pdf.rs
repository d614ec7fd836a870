hopscotch_reader::module!();
