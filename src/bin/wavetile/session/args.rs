//! The options of every solving command.

use std::num::NonZeroUsize;

use wavetile::{Backend, Options, Packing, Schedule, VectorLevel};

use crate::choice::{Choice, one_of};
use crate::process::cluster;

pub const BACKENDS: &[Choice<Backend>] = &[
    ("auto", Backend::Auto, "Whichever finishes first, counting GPU start-up and transfers"),
    ("gpu", Backend::Gpu, "An NVIDIA GPU, or an error that says why there is none"),
    ("cpu", Backend::Cpu, "Vector instructions on every core"),
    ("reference", Backend::Reference, "Plain loops, as in the textbook"),
];

const SCHEDULES: &[Choice<Schedule>] = &[
    ("chain", Schedule::Chain, "One launch; each block waits only for the strip above"),
    ("grid-sync", Schedule::GridSync, "For comparison: a barrier after each anti-diagonal of tiles"),
    ("launches", Schedule::Launches, "For comparison: a launch for each anti-diagonal of tiles"),
];

pub const PACKINGS: &[Choice<Packing>] = &[
    ("shorts", Packing::Shorts, "Two 16-bit integers to a register, from compute capability 9.0"),
    ("halves", Packing::Halves, "Two half-precision numbers, as on older cards"),
    ("wide", Packing::Wide, "One 32-bit integer"),
];

const VECTOR_LEVELS: &[Choice<VectorLevel>] = &[
    ("avx512", VectorLevel::Avx512, "x86-64 from Ice Lake and Zen 4"),
    ("avx2", VectorLevel::Avx2, "x86-64 from Haswell and Zen"),
    ("neon", VectorLevel::Neon, "64-bit Arm"),
    ("portable", VectorLevel::Portable, "Any processor"),
];

#[derive(clap::Args)]
#[command(next_help_heading = "Solver")]
pub struct SolveArgs {
    /// Where the grid is solved; the results are the same everywhere
    #[arg(long, default_value = "auto", value_parser = one_of(BACKENDS))]
    backend: Backend,

    /// Also solve with the reference back end, and exit with 3 if the answers differ
    #[arg(long)]
    pub check: bool,

    /// CPU threads [default: all]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,

    /// The CPU's vector instructions [default: the widest it has]
    #[arg(long, value_name = "LEVEL", value_parser = one_of(VECTOR_LEVELS))]
    vector_level: Option<VectorLevel>,

    /// The GPU's number in `wavetile devices`; several, as 0,1,2 or all, share the work [default: 0]
    #[arg(long, value_name = "N,..|all", value_parser = parse_devices)]
    device: Option<Devices>,

    /// How GPU blocks are ordered
    #[arg(long, default_value = "chain", value_parser = one_of(SCHEDULES))]
    schedule: Schedule,

    /// For comparison: the fastest way in which a GPU may hold an alignment's scores
    #[arg(long, default_value = "shorts", value_parser = one_of(PACKINGS))]
    packing: Packing,

    /// At most this many GPU blocks; lowered to what can be resident
    #[arg(long, value_name = "N")]
    blocks: Option<NonZeroUsize>,

    /// Working-memory budget, such as 200M or 2G [default: a share of what is free]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    pub memory: Option<usize>,

    /// End standard error with a JSON line: back end, device, cells and times
    #[arg(long)]
    pub stats: bool,

    /// No progress bar or notes
    #[arg(long, short)]
    pub quiet: bool,
}

#[derive(Clone)]
enum Devices {
    Listed(Vec<usize>),
    All,
}

fn parse_devices(text: &str) -> Result<Devices, &'static str> {
    if text == "all" {
        return Ok(Devices::All);
    }
    let numbers = text.split(',').map(|number| number.trim().parse()).collect::<Result<_, _>>();
    numbers.map(Devices::Listed).map_err(|_| "expected a GPU's number, several such as 0,1,2, or all")
}

impl SolveArgs {
    pub fn has_several_devices(&self) -> bool {
        self.device.as_ref().is_some_and(|devices| !matches!(devices, Devices::Listed(one) if one.len() == 1))
    }

    /// Starts rayon's own pool if the solver will use it. On first use, a lack of memory would be a panic.
    pub(super) fn start_threads(&self) -> anyhow::Result<()> {
        let share = cluster::world().map_or(0, |world| world.threads());
        if self.threads.is_none()
            && let Err(error) = rayon::ThreadPoolBuilder::new().num_threads(share).build_global()
            // With no cause, it is only running already.
            && let Some(cause) = std::error::Error::source(&error)
        {
            anyhow::bail!("cannot start a thread for each core: {cause}; try --threads");
        }
        Ok(())
    }

    /// The limits on the host's resources, which bind the reference too.
    pub(super) fn host_options(&self) -> Options {
        let options = self.memory.into_iter().fold(Options::default(), Options::memory);
        self.threads.map(NonZeroUsize::get).into_iter().fold(options, Options::threads)
    }

    pub(super) fn options(&self) -> Options {
        let options = self.host_options().backend(self.backend).schedule(self.schedule).packing(self.packing);
        let options = self.vector_level.into_iter().fold(options, Options::vector_level);
        let options = match self.device.clone() {
            Some(Devices::Listed(numbers)) => options.devices(numbers),
            Some(Devices::All) => options.all_devices(),
            None => options,
        };
        self.blocks.map(NonZeroUsize::get).into_iter().fold(options, Options::blocks)
    }
}

/// A number of bytes, with K, M, G or T for powers of 1024.
fn parse_size(text: &str) -> Result<usize, &'static str> {
    let bytes = parse_size::Config::new().with_binary().parse_size(text).ok().filter(|&bytes| bytes > 0);
    let bytes = bytes.ok_or("expected a size of at least one byte, such as 500M or 1.5G")?;
    Ok(bytes.try_into().unwrap_or(usize::MAX))
}

#[cfg(test)]
mod tests {
    use super::parse_size;

    #[test]
    fn sizes_take_binary_units() {
        for (text, bytes) in [("4096", 4096), ("64k", 64 << 10), ("200 MiB", 200 << 20), ("1.5G", 3 << 29)] {
            assert_eq!(parse_size(text), Ok(bytes));
        }
        for text in ["", "0", "-1G", "G", "2X", "inf", "NaN", "1,5G"] {
            assert!(parse_size(text).is_err(), "{text}");
        }
    }
}
