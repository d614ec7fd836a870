//! Points, rectangles and maps between them.

/// An affine map, in PDF's order.
#[derive(Clone, Copy)]
pub(super) struct Matrix(pub [f32; 6]);

impl Default for Matrix {
    fn default() -> Self {
        Self::shift(0.0, 0.0)
    }
}

impl Matrix {
    pub fn shift(x: f32, y: f32) -> Self {
        Self([1.0, 0.0, 0.0, 1.0, x, y])
    }

    /// From the page to a sheet on which text at `degrees` runs to the right, and y runs down.
    pub fn upright(degrees: u16) -> Self {
        let (sin, cos) = f32::from(degrees).to_radians().sin_cos();
        Self([cos, sin, sin, -cos, 0.0, 0.0])
    }

    pub fn then(self, Self([p, q, r, s, u, v]): Self) -> Self {
        let [a, b, c, d, x, y] = self.0;
        let turn = |x: f32, y: f32| (x * p + y * r, x * q + y * s);
        let ((a, b), (c, d), (x, y)) = (turn(a, b), turn(c, d), turn(x, y));
        Self([a, b, c, d, x + u, y + v])
    }

    pub fn apply(self, x: f32, y: f32) -> (f32, f32) {
        let [.., x, y] = Self::shift(x, y).then(self).0;
        (x, y)
    }
}

/// Its `top` is its least y.
#[derive(Clone, Copy)]
pub(super) struct Rect {
    pub left: f32,
    pub top: f32,
    pub right: f32,
    pub bottom: f32,
}

impl Rect {
    pub fn between((x, y): (f32, f32), (u, v): (f32, f32)) -> Self {
        Self { left: x.min(u), top: y.min(v), right: x.max(u), bottom: y.max(v) }
    }

    pub fn mapped(self, matrix: Matrix) -> Self {
        Self::between(matrix.apply(self.left, self.top), matrix.apply(self.right, self.bottom))
    }

    pub fn union(self, other: Self) -> Self {
        let least = (self.left.min(other.left), self.top.min(other.top));
        Self::between(least, (self.right.max(other.right), self.bottom.max(other.bottom)))
    }

    pub fn grown(self, by: f32) -> Self {
        Self::between((self.left - by, self.top - by), (self.right + by, self.bottom + by))
    }

    pub fn width(self) -> f32 {
        self.right - self.left
    }

    pub fn height(self) -> f32 {
        self.bottom - self.top
    }

    pub fn holds(self, x: f32, y: f32) -> bool {
        (self.left..=self.right).contains(&x) && (self.top..=self.bottom).contains(&y)
    }

    pub fn meets(self, other: Self) -> bool {
        self.left.max(other.left) <= self.right.min(other.right)
            && self.top.max(other.top) <= self.bottom.min(other.bottom)
    }
}

pub(super) fn sort_by_key<T>(items: &mut [T], key: impl Fn(&T) -> f32) {
    items.sort_by(|a, b| key(a).total_cmp(&key(b)));
}

pub(super) fn sorted(values: impl IntoIterator<Item = f32>) -> Vec<f32> {
    let mut values: Vec<f32> = values.into_iter().collect();
    values.sort_unstable_by(f32::total_cmp);
    values
}

/// Zero if there are no values.
pub(super) fn median(values: impl IntoIterator<Item = f32>) -> f32 {
    let values = sorted(values);
    values.get(values.len() / 2).copied().unwrap_or(0.0)
}

/// The share that are true, or zero if there are none.
pub(super) fn share(facts: impl IntoIterator<Item = bool>) -> f32 {
    let (held, all) =
        facts.into_iter().fold((0, 0), |(held, all), fact| (held + u32::from(fact), all + 1));
    held as f32 / all.max(1) as f32
}
