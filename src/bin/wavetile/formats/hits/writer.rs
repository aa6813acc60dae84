//! The results on their way out, in the chosen format.

use anyhow::{Result, bail, ensure};
use wavetile::{Aligner, Mode};

use super::format::HitFormat;
use super::hit::Hit;
use super::meaning::Meaning;
use super::sam::{ReadGroup, Sam};
use super::sink::Sink;
use super::{bed, blast6, json, paf, text};
use crate::formats::sequences::Record;
use crate::process::exit::UsageError;
use crate::process::files::OutputFile;

/// How the results are to be written.
pub struct Form {
    pub format: HitFormat,
    pub is_compressed: bool,
    pub read_group: Option<ReadGroup>,
    /// blast6 leaves out a hit with a higher e-value.
    pub cut: Option<f64>,
}

enum Encoder {
    Text { shorten: bool },
    Json,
    Paf,
    Sam(Box<Sam>),
    Blast6 { cut: f64 },
    Bed,
}

pub struct HitWriter {
    encoder: Encoder,
    pub meaning: Meaning,
    /// The letters and records that have been declared, until the database is closed.
    declared: Option<(usize, usize)>,
    sink: Sink,
}

impl HitWriter {
    /// Fails if the format cannot describe what this aligner finds.
    pub fn new(form: Form, aligner: &Aligner, meaning: Meaning, file: OutputFile) -> Result<Self> {
        let Form { format, is_compressed, read_group, cut } = form;
        ensure!(
            !(is_compressed && file.is_terminal),
            UsageError("BAM is binary; give -o FILE.bam, or pipe it to samtools".into())
        );
        let encoder = match format {
            HitFormat::Paf | HitFormat::Sam | HitFormat::Bam if meaning.translation.is_some() => {
                bail!(UsageError(
                    "PAF and SAM cannot hold a translated hit; try --format blast6, bed or json".into()
                ))
            }
            HitFormat::Text => Encoder::Text { shorten: file.is_terminal },
            HitFormat::Json => Encoder::Json,
            HitFormat::Paf => Encoder::Paf,
            HitFormat::Sam | HitFormat::Bam => {
                Encoder::Sam(Box::new(Sam::new(aligner.scoring(), format == HitFormat::Bam, read_group)?))
            }
            HitFormat::Blast6 => {
                let mode = aligner.mode();
                ensure!(
                    mode == Mode::Local,
                    UsageError(format!(
                        "blast6 has an e-value, which {mode} alignments lack; use --mode local, or PAF (--format paf)"
                    ))
                );
                aligner
                    .scoring()
                    .statistics()
                    .map_err(|why| UsageError(format!("cannot write blast6: {why}")))?;
                Encoder::Blast6 { cut: cut.unwrap_or(f64::INFINITY) }
            }
            HitFormat::Bed => Encoder::Bed,
        };
        Ok(Self { encoder, meaning, declared: Some((0, 0)), sink: Sink::new(file, is_compressed) })
    }

    /// Takes note of the next targets, unless the database is closed. SAM, and e-values for a whole database, need all
    /// of them before the first hit.
    pub fn declare(&mut self, targets: &[Record]) -> Result<()> {
        let Some((letters, records)) = &mut self.declared else { return Ok(()) };
        if let Encoder::Sam(sam) = &mut self.encoder {
            sam.declare(targets)?;
        }
        for target in targets.iter().filter(|target| !target.letters.is_empty()) {
            (*letters, *records) = (*letters + target.letters.len(), *records + 1);
        }
        Ok(())
    }

    pub fn is_database_open(&self) -> bool {
        self.declared.is_some()
    }

    /// Takes the declared targets, if any, for the whole database, and writes the header.
    pub fn close_database(&mut self) -> Result<()> {
        let Some((letters, records)) = self.declared.take() else { return Ok(()) };
        if records > 0 {
            self.meaning.statistics =
                self.meaning.statistics.map(|statistics| statistics.in_database(letters, records));
        }
        match &mut self.encoder {
            Encoder::Sam(sam) => sam.write_header(self.sink.out()),
            _ => Ok(()),
        }
    }

    /// Writes some of a query's hits, once the database is closed. SAM needs the best and the supplementary ones
    /// together, in the call that `is_first` for the query.
    pub fn write(&mut self, query: &Record, hits: &[Hit], is_first: bool) -> Result<()> {
        let (out, meaning) = (self.sink.out(), &self.meaning);
        match &self.encoder {
            &Encoder::Text { shorten } => text::write(out, query, hits, meaning, shorten)?,
            Encoder::Json => json::write(out, query, hits, meaning)?,
            Encoder::Paf => paf::write(out, query, hits)?,
            Encoder::Sam(sam) => sam.write(out, query, hits, is_first)?,
            &Encoder::Blast6 { cut } => blast6::write(out, query, hits, meaning, cut)?,
            Encoder::Bed => bed::write(out, query, hits, meaning)?,
        }
        Ok(())
    }

    pub fn flush(&mut self) -> Result<()> {
        Ok(self.sink.flush()?)
    }

    /// Even with no queries, there is a header.
    pub fn commit(mut self) -> Result<()> {
        self.close_database()?;
        self.sink.commit()
    }
}
