//! The best few of many.

use super::hit::Hit;
use crate::problems::align::batch::Located;

pub(super) trait Ranked {
    fn score(&self) -> i32;
    /// The lowest is the best, and a higher score is always better.
    fn key(&self) -> impl Ord + use<Self>;
}

impl Ranked for Hit {
    fn score(&self) -> i32 {
        self.score
    }

    fn key(&self) -> impl Ord + use<> {
        self.rank()
    }
}

impl Ranked for Located {
    fn score(&self) -> i32 {
        self.score
    }

    fn key(&self) -> impl Ord + use<> {
        self.rank()
    }
}

#[derive(Clone)]
pub(super) struct Best<T> {
    items: Vec<T>,
    limit: usize,
    floor: i32,
}

impl<T> Best<T> {
    /// How many it keeps, and its floor.
    pub fn limits(&self) -> (u64, i32) {
        (self.limit as u64, self.floor)
    }
}

impl<T: Ranked> Best<T> {
    pub fn new(limit: usize) -> Self {
        Self { items: Vec::new(), limit, floor: if limit == 0 { i32::MAX } else { i32::MIN } }
    }

    /// A lower score cannot be among the best.
    pub fn floor(&self) -> i32 {
        self.floor
    }

    /// The same, with no items but with what is known of the floor.
    pub fn emptied(&self) -> Self {
        Self { items: Vec::new(), ..*self }
    }

    pub fn push(&mut self, item: T) {
        if item.score() >= self.floor {
            self.items.push(item);
            if self.items.len() == self.limit || self.items.len() / 2 >= self.limit {
                self.settle();
            }
        }
    }

    pub fn merge(&mut self, more: impl IntoIterator<Item = T>) {
        self.items.extend(more);
        self.settle();
    }

    /// From the best, if nothing has been pushed since the last merge.
    pub fn items(&self) -> &[T] {
        &self.items
    }

    /// From the best.
    pub fn into_sorted(mut self) -> Vec<T> {
        self.settle();
        self.items.shrink_to_fit();
        self.items
    }

    fn settle(&mut self) {
        // This sort is quick on runs that are in order already.
        self.items.sort_by_key(T::key);
        self.items.truncate(self.limit);
        if let Some(last) = self.items.last().filter(|_| self.items.len() == self.limit) {
            self.floor = last.score();
        }
    }
}
