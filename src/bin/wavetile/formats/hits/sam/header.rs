//! The header: the targets, the read group and the program.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hasher};
use std::num::NonZeroUsize;
use std::str::FromStr;

use anyhow::{Result, ensure};
use noodles_sam::Header;
use noodles_sam::header::record::value::{Map, map};

use super::names::{check_length, target_name};
use crate::formats::sequences::Record;

/// An `@RG` line.
#[derive(Clone)]
pub struct ReadGroup {
    pub id: String,
    fields: Map<map::ReadGroup>,
}

impl FromStr for ReadGroup {
    type Err = &'static str;

    /// A sample's name, or a whole line in which `\t` is a tab, as bwa and minimap2 take it.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_line =
            text.starts_with('@') || text.starts_with("ID:") || text.contains(r"\t") || text.contains('\t');
        let line = match text.replace(r"\t", "\t") {
            line if line.starts_with('@') => line,
            fields if is_line => format!("@RG\t{fields}"),
            name => format!("@RG\tID:{name}\tSM:{name}"),
        };
        let is_printable = line.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\t'));
        let header = line.parse::<Header>().ok().filter(|_| is_printable);
        let (id, fields) = header.and_then(|mut header| header.read_groups_mut().pop()).ok_or(
            r"expected a sample's name, or a line with an ID such as '@RG\tID:run1\tSM:sample', in ASCII",
        )?;
        Ok(Self { id: id.to_string(), fields })
    }
}

pub struct HeaderDraft {
    header: Header,
    /// For each name, the number of the first target to have it, and a digest of that one's letters.
    first_with_name: HashMap<String, (usize, u64)>,
    declared: usize,
}

impl HeaderDraft {
    pub fn new(read_group: Option<&ReadGroup>) -> Result<Self> {
        let version = env!("CARGO_PKG_VERSION");
        let mut header: Header =
            format!("@HD\tVN:1.6\tSO:unsorted\tGO:query\n@PG\tID:wavetile\tPN:wavetile\tVN:{version}\n")
                .parse()?;
        header
            .read_groups_mut()
            .extend(read_group.map(|group| (group.id.as_str().into(), group.fields.clone())));
        Ok(Self { header, first_with_name: HashMap::new(), declared: 0 })
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    pub fn declare(&mut self, targets: &[Record]) -> Result<()> {
        for (number, target) in (self.declared + 1..).zip(targets) {
            // SAM has no empty reference, and no hit is placed on one.
            let Some(length) = NonZeroUsize::new(target.letters.len()) else { continue };
            check_length(target)?;
            let (name, letters) = (target_name(&target.name), digest(&target.letters));
            let &mut (first, first_letters) =
                self.first_with_name.entry(name.to_string()).or_insert((number, letters));
            ensure!(
                letters == first_letters,
                "targets {first} and {number} differ but are both called {name}, which SAM cannot hold; \
                 rename one, or try --format paf"
            );
            self.header
                .reference_sequences_mut()
                .insert(name.as_bytes().into(), Map::<map::ReferenceSequence>::new(length));
        }
        self.declared += targets.len();
        Ok(())
    }
}

/// Case makes no difference to it.
fn digest(letters: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    letters.chunks(1 << 12).for_each(|piece| hasher.write(&piece.to_ascii_uppercase()));
    hasher.finish()
}
