//! `wavetile devices`: what this machine can solve on.

use serde_json::{Value, json};
use wavetile::{Gpu, VectorLevel};

use super::summary::Format;
use crate::process::files::OutputFile;

const EXAMPLES: &str = "\
Examples:
  wavetile devices
  wavetile devices --format json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The form of the list
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

/// A line of the list in both forms.
type Entry = (String, Value);

pub fn run(args: &Args) -> anyhow::Result<()> {
    let mut entries = match wavetile::gpus() {
        Ok(gpus) => gpus.iter().map(gpu).collect(),
        Err(wavetile::Error::NoGpu { reason, .. }) => vec![no_gpu(&reason)],
        Err(error) => vec![no_gpu(&error.to_string())],
    };
    entries.push(cpu());

    let mut out = OutputFile::stdout();
    entries.iter().try_for_each(|(text, object)| args.format.write(&mut out, text, object))?;
    out.commit()
}

fn gpu(gpu: &Gpu) -> Entry {
    let capability = format!("{}.{}", gpu.capability.0, gpu.capability.1);
    let (residency, field, value) = match &gpu.resident_blocks {
        Ok(blocks) => (format!("{blocks} resident blocks"), "resident_blocks", json!(blocks)),
        Err(error) => (error.to_string(), "error", json!(error.to_string())),
    };
    let text = format!(
        "GPU {}: {}, compute capability {capability}, {:.1} GiB, {} SMs, {residency}",
        gpu.ordinal,
        gpu.name,
        gpu.memory as f64 / f64::from(1 << 30),
        gpu.multiprocessors
    );
    let object = json!({
                "kind": "gpu",
                "ordinal": gpu.ordinal,
                "name": gpu.name,
                "capability": capability,
                "memory_bytes": gpu.memory,
                "multiprocessors": gpu.multiprocessors,
                field: value,
    });
    (text, object)
}

fn no_gpu(reason: &str) -> Entry {
    (format!("GPU: none ({reason})"), json!({ "kind": "gpu", "error": reason }))
}

fn cpu() -> Entry {
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let levels: Vec<String> = VectorLevel::available().iter().map(ToString::to_string).collect();
    (
        format!("CPU: {threads} threads, vector levels {}", levels.join(", ")),
        json!({ "kind": "cpu", "threads": threads, "vector_level": levels.first(), "vector_levels": levels }),
    )
}
