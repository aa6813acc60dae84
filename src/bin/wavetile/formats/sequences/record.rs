//! One named sequence.

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Record {
    /// The header up to its first space. Never empty, and free of white space and control characters.
    pub name: String,
    /// The bytes as in the file, less white space and, unless they are text, gap characters.
    pub letters: Vec<u8>,
    /// FASTQ's one byte for each letter; otherwise empty.
    pub qualities: Vec<u8>,
}

impl Record {
    /// About what it takes in memory, with the allocator's share.
    pub(super) fn bytes(&self) -> usize {
        2 * size_of::<Self>() + self.name.len() + self.letters.len() + self.qualities.len()
    }
}

impl AsRef<[u8]> for Record {
    fn as_ref(&self) -> &[u8] {
        &self.letters
    }
}
