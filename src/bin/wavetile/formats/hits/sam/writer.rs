//! A query's hits as primary, supplementary and secondary lines.

use std::cmp::Reverse;
use std::io::Write;

use anyhow::{Context, Result, ensure};
use noodles_core::Position;
use noodles_sam::alignment::io::Write as WriteAlignments;
use noodles_sam::alignment::record::data::field::Tag;
use noodles_sam::alignment::record::{Flags, MappingQuality};
use noodles_sam::alignment::record_buf::data::field::Value;
use noodles_sam::alignment::record_buf::{Cigar, RecordBuf};
use noodles_sam::io::writer::record::write_cigar;
use wavetile::{Alignment, Alphabet, Scoring, Strand};

use super::header::{HeaderDraft, ReadGroup};
use super::names::{check_length, query_name, target_name};
use super::record::{cigar, clips, differences, read_on};
use crate::formats::hits::hit::{Hit, placed};
use crate::formats::sequences::Record;
use crate::process::exit::UsageError;

pub struct Sam {
    draft: HeaderDraft,
    is_binary: bool,
    read_group: Option<ReadGroup>,
}

impl Sam {
    pub fn new(scoring: &Scoring, is_binary: bool, read_group: Option<ReadGroup>) -> Result<Self> {
        let alphabet = scoring.alphabet();
        ensure!(
            alphabet == Alphabet::Dna,
            UsageError(format!(
                "SAM holds only DNA, and the sequences are read as {alphabet}; try --format paf"
            ))
        );
        Ok(Self { draft: HeaderDraft::new(read_group.as_ref())?, is_binary, read_group })
    }

    pub fn declare(&mut self, targets: &[Record]) -> Result<()> {
        self.draft.declare(targets)
    }

    pub fn write_header(&self, out: &mut dyn Write) -> Result<()> {
        Ok(self.encoder(out).write_alignment_header(self.draft.header())?)
    }

    /// Unless they are the query's first, all the `hits` are secondary.
    pub fn write(&self, out: &mut dyn Write, query: &Record, hits: &[Hit], is_first: bool) -> Result<()> {
        check_length(query)?;
        let best = placed(hits).enumerate().min_by_key(|(_, (_, alignment))| Reverse(alignment.score));
        let primary = best.map(|(index, _)| index).filter(|_| is_first);
        let role = |index, hit: &Hit| match hit.is_supplementary {
            _ if Some(index) == primary => Flags::empty(),
            true if is_first => Flags::SUPPLEMENTARY,
            _ => Flags::SECONDARY,
        };
        let line = |(index, (hit, alignment))| self.mapped(query, hit, alignment, role(index, hit));
        let mut lines: Vec<_> = placed(hits).enumerate().map(line).collect::<Result<_>>()?;
        if is_first && lines.is_empty() {
            lines.push(self.unmapped(query, Strand::Forward)?);
        }
        self.link_parts(&mut lines)?;

        let mut encoder = self.encoder(out);
        for mut line in lines {
            line.data_mut().extend(
                self.read_group.as_ref().map(|group| (Tag::READ_GROUP, Value::from(group.id.as_str()))),
            );
            encoder.write_alignment_record(self.draft.header(), &line)?;
        }
        Ok(())
    }

    fn encoder<'a>(&self, out: &'a mut dyn Write) -> Box<dyn WriteAlignments + 'a> {
        match self.is_binary {
            true => Box::new(noodles_bam::io::Writer::from(out)),
            false => Box::new(noodles_sam::io::Writer::new(out)),
        }
    }

    fn unmapped(&self, query: &Record, strand: Strand) -> Result<RecordBuf> {
        let (bases, qualities) = read_on(query, strand);
        let line = RecordBuf::builder().set_name(query_name(query)?.as_bytes()).set_flags(Flags::UNMAPPED);
        let line = line.set_mapping_quality(MappingQuality::MIN).set_sequence(bases.into());
        Ok(line.set_quality_scores(qualities.into()).build())
    }

    fn mapped(
        &self,
        query: &Record,
        hit: &Hit,
        alignment: &Alignment,
        mut flags: Flags,
    ) -> Result<RecordBuf> {
        let (mut line, clips) = (self.unmapped(query, alignment.strand)?, clips(query, alignment));
        let target =
            self.draft.header().reference_sequences().get_index_of(target_name(&hit.target.name).as_bytes());
        *line.reference_sequence_id_mut() = Some(target.with_context(|| {
            format!("{} was not in the database when it was first read", hit.target.name)
        })?);
        flags.set(Flags::REVERSE_COMPLEMENTED, alignment.strand == Strand::Reverse);
        *line.flags_mut() = flags;
        *line.alignment_start_mut() = Position::new(alignment.target.start + 1);
        *line.mapping_quality_mut() = MappingQuality::new(hit.quality);
        *line.cigar_mut() = Cigar::from_iter(cigar(alignment, clips));
        let (count, text) =
            differences(alignment, &line.sequence().as_ref()[clips[0]..], &hit.target.aligned);
        line.data_mut().extend([
            (Tag::EDIT_DISTANCE, Value::from(u32::try_from(count)?)),
            (Tag::ALIGNMENT_SCORE, Value::from(alignment.score)),
            (Tag::MISMATCHED_POSITIONS, Value::from(text)),
        ]);
        Ok(line)
    }

    /// Gives each part of a split read the tag SA, which lists the others.
    fn link_parts(&self, lines: &mut [RecordBuf]) -> Result<()> {
        let mut parts = Vec::from_iter(lines.iter_mut().filter(|line| !line.flags().is_secondary()));
        if parts.len() < 2 {
            return Ok(());
        }
        let entries: Vec<_> = parts.iter().map(|part| self.entry_for(part)).collect::<Result<_>>()?;
        for (index, part) in parts.iter_mut().enumerate() {
            let others = entries[..index].iter().chain(&entries[index + 1..]).flatten();
            part.data_mut().insert(Tag::OTHER_ALIGNMENTS, Value::String(others.copied().collect()));
        }
        Ok(())
    }

    fn entry_for(&self, part: &RecordBuf) -> Result<Vec<u8>> {
        let (target, _) = part.reference_sequence(self.draft.header()).context("a part has a target")??;
        let (start, quality) =
            (part.alignment_start().map_or(0, usize::from), part.mapping_quality().map_or(u8::MAX, u8::from));
        let strand = if part.flags().is_reverse_complemented() { Strand::Reverse } else { Strand::Forward };
        let mut entry = target.to_vec();
        write!(entry, ",{start},{strand},")?;
        write_cigar(&mut entry, part.cigar())?;
        write!(
            entry,
            ",{quality},{};",
            part.data().get(&Tag::EDIT_DISTANCE).and_then(Value::as_int).unwrap_or(0)
        )?;
        Ok(entry)
    }
}
