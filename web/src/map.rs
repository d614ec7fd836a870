//! A flat map of an index, on which passages with close vectors lie close (t-SNE).

use hopscotch_search::Index;
use serde::{Deserialize, Serialize};

/// A larger index is drawn from this many passages, evenly spaced. The work is their square.
const MOST_DOTS: usize = 400;
/// How many neighbours pull on each dot.
const NEIGHBOURS: usize = 8;
const STEPS: usize = 300;
/// For the first quarter of the steps, neighbours pull this much harder, so that clusters form.
const EARLY_PULL: f32 = 6.0;

/// Across and down, each from 0 to 1.
pub type Point = [f32; 2];

/// What an index covers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Map {
    /// How many passages it has.
    pub passages: usize,
    /// Some or all of them.
    pub dots: Vec<Dot>,
}

/// A passage on the map.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dot {
    /// Its id.
    pub id: String,
    /// Its title.
    pub title: String,
    /// None in an index with no vectors.
    pub at: Option<Point>,
}

fn rows(index: &Index) -> impl Iterator<Item = usize> {
    let count = index.passages().len();
    (0..count).step_by(count.div_ceil(MOST_DOTS))
}

fn vector(index: &Index, row: usize) -> Option<Vec<f32>> {
    let (values, width) = index.vectors().map(|all| (all.values(), all.width()))?;
    Some(values[row * width..][..width].iter().map(|value| value.to_f32()).collect())
}

/// The places in `vectors` of those nearest to `own`, nearest first.
fn nearest(own: &[f32], vectors: &[Vec<f32>]) -> Vec<usize> {
    let cosine = |other: &Vec<f32>| own.iter().zip(other).map(|(a, b)| a * b).sum::<f32>();
    let mut scored: Vec<_> = vectors.iter().map(cosine).zip(0..).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().map(|(_, place)| place).collect()
}

impl Map {
    /// Lays out `index`. The same index gives the same map.
    pub fn of(index: &Index) -> Self {
        let vectors: Option<Vec<_>> = rows(index).map(|row| vector(index, row)).collect();
        let mut points = vectors.as_deref().map(lay_out).unwrap_or_default().into_iter();
        let dot = |row: usize| {
            let passage = &index.passages()[row];
            Dot { id: passage.id.clone(), title: passage.title.clone(), at: points.next() }
        };
        Self { passages: index.passages().len(), dots: rows(index).map(dot).collect() }
    }

    /// Where a passage's dot is.
    pub fn find(&self, id: &str) -> Option<Point> {
        self.dots.iter().find(|dot| dot.id == id)?.at
    }

    /// A place for a passage of `index` that has no dot: beside the dots most like it.
    pub fn place(&self, index: &Index, id: &str) -> Option<Point> {
        let row = index.passages().iter().position(|passage| passage.id == id)?;
        let dots: Vec<_> = rows(index).filter_map(|row| vector(index, row)).collect();
        among(nearest(&vector(index, row)?, &dots).into_iter().filter_map(|at| self.dots[at].at))
    }
}

/// A point beside the first of `ranked`, drawn a little towards the next few.
pub fn among(ranked: impl Iterator<Item = Point>) -> Option<Point> {
    let (mut sum, mut total) = ([0.0; 2], 0.0);
    for (point, weight) in ranked.zip([8.0, 1.0, 0.5, 0.25]) {
        (sum, total) = ([0, 1].map(|axis| sum[axis] + weight * point[axis]), total + weight);
    }
    (total > 0.0).then(|| sum.map(|sum| sum / total))
}

fn lay_out(vectors: &[Vec<f32>]) -> Vec<Point> {
    let mut links = Vec::new();
    for (own, vector) in vectors.iter().enumerate() {
        let others = nearest(vector, vectors).into_iter().filter(|&other| other != own);
        links.extend(
            others.zip(1..=NEIGHBOURS).map(|(other, rank)| (own, other, 1.0 / rank as f32)),
        );
    }
    let all_pull: f32 = links.iter().map(|link| link.2).sum();
    let mut random = fastrand::Rng::with_seed(0);
    let mut points: Vec<Point> = vectors.iter().map(|_| [random.f32(), random.f32()]).collect();
    let mut speeds = vec![[0.0; 2]; points.len()];
    for step in 0..STEPS {
        let pull = if step < STEPS / 4 { EARLY_PULL } else { 1.0 } / all_pull;
        let rate = points.len() as f32 / 8.0;
        let forces = forces(&points, &links, pull);
        for ((point, speed), force) in points.iter_mut().zip(&mut speeds).zip(forces) {
            *speed = [0, 1].map(|axis| 0.8 * speed[axis] + rate * force[axis]);
            *point = [0, 1].map(|axis| point[axis] + speed[axis]);
        }
    }
    for axis in 0..2 {
        let values = || points.iter().map(|point| point[axis]);
        let (low, high) = (values().fold(f32::MAX, f32::min), values().fold(f32::MIN, f32::max));
        let fit = |value: f32| if high > low { (value - low) / (high - low) } else { 0.5 };
        points.iter_mut().for_each(|point| point[axis] = (fit(point[axis]) * 1e3).round() / 1e3);
    }
    points
}

/// t-SNE's gradient, negated: linked dots attract, and all repel.
fn forces(points: &[Point], links: &[(usize, usize, f32)], pull: f32) -> Vec<Point> {
    let gap = |a: usize, b: usize| {
        let (x, y) = (points[a][0] - points[b][0], points[a][1] - points[b][1]);
        (x, y, 1.0 / (1.0 + x * x + y * y))
    };
    let (mut forces, mut all_nearness) = (vec![[0.0; 2]; points.len()], f32::MIN_POSITIVE);
    let part = |forces: &mut [Point], a: usize, b: usize, x: f32, y: f32| {
        forces[a] = [forces[a][0] + x, forces[a][1] + y];
        forces[b] = [forces[b][0] - x, forces[b][1] - y];
    };
    for a in 0..points.len() {
        for b in 0..a {
            let (x, y, near) = gap(a, b);
            all_nearness += near;
            part(&mut forces, a, b, near * near * x, near * near * y);
        }
    }
    forces.iter_mut().flatten().for_each(|force| *force /= all_nearness);
    for &(a, b, weight) in links {
        let (x, y, near) = gap(a, b);
        part(&mut forces, a, b, -pull * weight * near * x, -pull * weight * near * y);
    }
    forces
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_dot_lies_nearest_to_one_of_its_own_cluster() {
        let mut random = fastrand::Rng::with_seed(1);
        let vector = |row: usize| -> Vec<f32> {
            (0..16).map(|axis| f32::from(axis == row % 4) + 0.1 * random.f32()).collect()
        };
        let points = lay_out(&(0..60).map(vector).collect::<Vec<_>>());
        for (row, [x, y]) in points.iter().enumerate() {
            let distance = |other: &usize| (points[*other][0] - x).hypot(points[*other][1] - y);
            let others = (0..60).filter(|&other| other != row);
            let closest = others.min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap();
            assert_eq!(closest % 4, row % 4);
        }
    }

    #[test]
    fn one_passage_or_a_few_alike_still_lie_on_the_map() {
        for count in 1..4 {
            let points = lay_out(&vec![vec![1.0, 0.0]; count]);
            assert!(points.iter().flatten().all(|value| (0.0..=1.0).contains(value)));
        }
    }
}
