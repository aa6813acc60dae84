//! One object for each hit. Ranges are 0-based and half-open.

use std::io::Write;

use anyhow::Result;
use serde_json::json;

use super::{Hit, HitWriter};
use crate::sequences::Record;

pub struct Json;

impl HitWriter for Json {
    fn write(&mut self, out: &mut dyn Write, query: &Record, hits: &[Hit]) -> Result<()> {
        for Hit { target, rank, answer } in hits {
            let mut object = json!({
                "query": query.name,
                "target": target.name,
                "strand": answer.strand().to_string(),
                "score": answer.score(),
            });
            if let Some(alignment) = answer.alignment() {
                object["query_start"] = alignment.query.start.into();
                object["query_end"] = alignment.query.end.into();
                object["target_start"] = alignment.target.start.into();
                object["target_end"] = alignment.target.end.into();
                object["cigar"] = alignment.cigar.to_string().into();
            }
            if let Some(rank) = *rank {
                object["rank"] = rank.into();
            }
            crate::json::write_line(out, &object)?;
        }
        Ok(())
    }
}
