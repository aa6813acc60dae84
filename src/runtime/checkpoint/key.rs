//! A name for a piece of work that is the same in every process.

use bytemuck::cast_slice;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::grid::Input;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Key(pub(super) [u8; 16]);

impl Key {
    pub fn of(facts: &impl Serialize) -> Self {
        Self::from(&postcard::to_io(facts, Xxh3::new()).expect("every length is known"))
    }

    pub fn of_each<'a>(sequences: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let mut hasher = Xxh3::new();
        for sequence in sequences {
            hasher.update(&(sequence.len() as u64).to_le_bytes());
            hasher.update(sequence);
        }
        Self::from(&hasher)
    }

    /// Of a series on the host, channel by channel.
    pub fn of_series<T: bytemuck::Pod>(series: Input<'_, T>) -> Self {
        let by_channel = series.host().reversed_axes();
        let samples = by_channel.as_standard_layout();
        let bytes = cast_slice(samples.as_slice().expect("the layout is standard"));
        Self::of(&(samples.dim(), Self::of_each([bytes])))
    }
}

impl From<&Xxh3> for Key {
    fn from(hasher: &Xxh3) -> Self {
        Self(hasher.digest128().to_le_bytes())
    }
}
