//! One named sequence.

use bytes::Bytes;

/// Clones share their letters, so a search can keep a chromosome without a copy.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Record<Letters = Bytes> {
    /// The header up to its first space. Never empty, and free of white space and control characters.
    pub name: String,
    /// The bytes as in the file, less white space and, unless they are text, gap characters.
    pub letters: Letters,
    /// FASTQ's one byte for each letter; otherwise empty.
    pub qualities: Vec<u8>,
}

/// A record as the parser fills it.
pub type RecordBuf = Record<Vec<u8>>;

impl RecordBuf {
    /// About what it takes in memory, with the allocator's share.
    pub(super) fn bytes(&self) -> usize {
        2 * size_of::<Self>() + self.name.len() + self.letters.len() + self.qualities.len()
    }
}

impl From<RecordBuf> for Record {
    fn from(RecordBuf { name, letters, qualities }: RecordBuf) -> Self {
        Self { name, letters: letters.into(), qualities }
    }
}

impl AsRef<[u8]> for Record {
    fn as_ref(&self) -> &[u8] {
        &self.letters
    }
}
