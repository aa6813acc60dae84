//! What neither a run nor a sanitizer can vouch for: that the compiled chain orders its memory accesses, and that
//! Rust and CUDA lay out the kernels' parameters alike.

#![cfg(feature = "cuda")]

use std::mem::offset_of;
use std::path::Path;
use std::process::Command;

#[allow(dead_code)]
#[path = "../src/backend/gpu/kernel_table/mod.rs"]
mod kernel_table;
#[allow(dead_code)]
#[path = "../src/backend/gpu/params.rs"]
mod params;

use kernel_table::WalkerKind;

fn ptx_of(family: &kernel_table::KernelFamily) -> String {
    std::fs::read_to_string(format!("{}/units/{}.ptx", env!("OUT_DIR"), family.name)).unwrap()
}

/// Each entry point of a chain, with the PTX instructions that touch global memory, order it, or branch.
fn chain_entries() -> Vec<(String, Vec<String>)> {
    let mut entries = Vec::new();
    let waits = |family: &&kernel_table::KernelFamily| {
        !matches!(
            family.walker,
            WalkerKind::Batch { .. }
                | WalkerKind::Myers
                | WalkerKind::Pairs
                | WalkerKind::Residual
                | WalkerKind::Correction
                | WalkerKind::Rectangles
                | WalkerKind::Elements
        )
    };
    for family in kernel_table::families().iter().filter(waits) {
        let before = entries.len();
        for entry in ptx_of(family).split(".entry ").skip(1) {
            let matters = |word: &&str| {
                word.contains(".global") && !word.starts_with("cvta")
                    || ["fence.", "nanosleep", "bar.", "shfl."].iter().any(|start| word.starts_with(start))
            };
            let instructions =
                entry.split_whitespace().filter(matters).map(|word| word.trim_end_matches(';').into());
            entries.push((entry.split('(').next().unwrap().into(), instructions.collect()));
        }
        assert_eq!(entries.len() - before, family.configs.len(), "{}", family.name);
    }
    entries
}

fn is_trellis(entry: &str) -> bool {
    ["soft", "monotonic", "ctc", "forced"].iter().any(|rule| entry.starts_with(rule))
}

fn is_front(entry: &str) -> bool {
    ["eikonal", "dilation"].iter().any(|rule| entry.starts_with(rule))
}

fn is_fence(instruction: &str, direction: &str) -> bool {
    [format!("fence.{direction}.gpu"), "fence.acq_rel.gpu".into()].contains(&instruction.into())
}

#[test]
fn a_wait_reloads_its_counter_then_fences_then_meets_the_warp() {
    for (entry, code) in chain_entries() {
        let waits: Vec<_> = (0..code.len()).filter(|&at| code[at].starts_with("nanosleep")).collect();
        // A trellis's strip is one task, and a front's tile waits for all its neighbours in one loop.
        let least = if is_trellis(&entry) || is_front(&entry) { 1 } else { 2 };
        assert!(waits.len() >= least, "{entry} waits for its own strip and for the one above");
        for at in waits {
            assert!(
                code[at - 1].starts_with("ld.volatile.global") && code[at - 1].ends_with("64"),
                "{entry}"
            );
            let mut after = code[at + 1..].iter().filter(|instruction| !instruction.contains("volatile"));
            assert!(is_fence(after.next().unwrap(), "acquire"), "{entry}");
            assert_eq!(after.next().unwrap(), "bar.warp.sync", "{entry}");
        }
    }
}

#[test]
fn a_counter_is_raised_after_a_barrier_and_a_fence() {
    for (entry, code) in chain_entries() {
        let publishes = code.windows(3).filter(|three| {
            three[0] == "bar.warp.sync"
                && is_fence(&three[1], "release")
                && three[2].starts_with("st.volatile.global")
        });
        // Every other volatile store is to the host, the deadline or the abort flag, and follows a read of the counters.
        let unprompted = code
            .windows(2)
            .filter(|two| two[1].starts_with("st.volatile") && !two[0].starts_with("ld.volatile"));
        let publishes = publishes.count();
        let is_stencil = entry.starts_with("sor") || is_front(&entry);
        assert!(publishes >= if is_stencil { 1 } else { 2 } && publishes == unprompted.count(), "{entry}");
    }
}

/// The compiler takes the non-coherent path for `__ldg`, and for loads through `const __restrict__`.
#[test]
fn borders_are_never_read_through_the_non_coherent_cache() {
    let kernels = Path::new(env!("CARGO_MANIFEST_DIR")).join("kernels");
    for header in [
        "params",
        "chain",
        "schedule",
        "piece",
        "sequence_walker",
        "matrix_walker",
        "stencil_walker",
        "front_walker",
        "trellis_walker",
    ] {
        let source = std::fs::read_to_string(kernels.join(format!("{header}.cuh"))).unwrap();
        let mut code = source.lines().map(|line| line.split("//").next().unwrap());
        assert!(!code.any(|line| line.contains("__ldg") || line.contains("__restrict__")), "{header}");
    }
    for (entry, code) in chain_entries() {
        // A matrix comes by asynchronous copies, and an alignment's letters and scores are narrower than its borders.
        let is_input = |load: &&String| {
            ["align", "local"].iter().any(|rule| entry.starts_with(rule))
                && (load.ends_with("nc.u8") || load.ends_with("nc.s32") || load.ends_with("nc.u32"))
        };
        assert_eq!(
            code.iter().filter(|load| load.contains(".nc.")).find(|load| !is_input(load)),
            None,
            "{entry}"
        );
    }
}

/// The two warps meet from code of their own, where `bar.sync` would be undefined.
#[test]
fn an_io_warp_meets_its_compute_warp_at_an_unaligned_barrier() {
    for family in kernel_table::families() {
        let (ptx, has_io_warp) = (ptx_of(&family), family.configs.iter().any(|config| config.has_io_warp));
        assert_eq!(ptx.contains("barrier.sync 1,"), has_io_warp, "{}", family.name);
        assert!(!ptx.contains("bar.sync 1,"), "{}", family.name);
    }
}

/// Combining results with atomics would make them depend on the order in which blocks finish. The exception is a class's
/// occupancy, whose terms are rounded so that they add exactly.
#[test]
fn the_only_atomics_are_the_counters_additions() {
    let adds_occupancies = |entry: &str| {
        entry.contains("reverse") && ["ctc", "forced"].iter().any(|rule| entry.starts_with(rule))
    };
    for (entry, code) in chain_entries().into_iter().filter(|(entry, _)| !adds_occupancies(entry)) {
        let mut atomics = code
            .iter()
            .filter(|instruction| instruction.starts_with("atom.") || instruction.starts_with("red."));
        assert!(atomics.all(|atomic| atomic == "atom.global.add.u64"), "{entry}");
    }
}

/// C++ assertions that each struct has its Rust twin's size and offsets.
macro_rules! layouts {
    ($($rust:ty as $cuda:literal { $($field:ident),+ })+) => {{
        let mut checks = String::new();
        $(
            checks += &format!("static_assert(sizeof({}) == {});\n", $cuda, size_of::<$rust>());
            $(checks += &format!("static_assert(offsetof({}, {}) == {});\n", $cuda, stringify!($field), offset_of!($rust, $field));)+
        )+
        checks
    }};
}

fn compile(source: &str, checks: &str) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("layout.cpp");
    std::fs::write(&file, format!("#include <cstddef>\n#include \"{source}\"\n{checks}")).unwrap();
    let output = Command::new("g++")
        .args(["-std=c++17", "-fsyntax-only", "-include", "tests/emulator/intrinsics.h", "-Ikernels"])
        .arg(file)
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn parameters_are_laid_out_alike() {
    let counters = format!(
        "static_assert(sizeof(Counter) == {} && sizeof(Counters) == {} * sizeof(Counter));\n\
         static_assert(offsetof(Counters, deadline) == {} * sizeof(Counter));\n",
        params::COUNTER_BYTES,
        params::SHARED_COUNTERS,
        params::DEADLINE_COUNTER
    );
    let chain = layouts! {
        params::Control as "Control" { counters, signals, time_slice_ns }
        params::Rectangle as "Rectangle" { top, left, height, width, first_row, end_row, strips, span, spacing, lowest, highest, first_strip, across, across_stride, down, down_stride }
        params::Plan as "Plan" { first, rectangles, rectangle_count, tickets, diagonal, control, schedule }
        params::Borders as "Borders<float>" { lines, corners, peaks }
        params::StripPeak as "StripPeak" { score, panel }
        params::Strided as "Strided<float>" { first, matrix, row, column }
        params::MatrixInputs as "MatrixInputs<float>" { matrices, tables, refusals, least, has_free_start }
        params::ChainParams<params::MatrixInputs> as "ChainParams<MinPlus<float>>" { plan, borders, inputs }
    };
    compile("matrix.cu", &(counters + &chain));
    let path_list = layouts! {
        params::PathListInputs as "PathListInputs<float>" { tables, refusals, ends, steps, most_steps, has_free_ends }
        params::PathEnd as "PathEnd" { value, column, steps, is_refused }
    };
    let bytes = 4 * params::PATH_TRACEBACK_CELLS;
    compile(
        "path_list.cu",
        &format!("{path_list}static_assert(sizeof(PathTraceback<float>::Staging) == {bytes});"),
    );
    let elements = layouts! {
        params::DeviceArray as "Array" { bytes, element }
        params::ElementParams as "ElementParams" { from, nodata, other, rows, columns, elements, run, factor, least, most, gap, lowest, highest, stand_in, level, flip, summaries, control, operation }
        params::DeviceSummary as "Summary" { first_refused, least, greatest, magnitude, least_key }
    };
    compile("elements.cu", &elements);
    let align = layouts! {
        params::DeviceScoring as "Scoring" { scores, query_letters, target_letters, pieces }
        params::DeviceGap as "GapPiece" { first, extend }
        params::AlignInputs as "AlignInputs" { query, target, scoring, headroom }
    };
    compile("align.cu", &align);
    let formula = layouts! {
        params::CostInputs as "CostInputs<float>" { x, y, x_pitch, y_pitch, channels, cost }
        params::FormulaInputs<f32> as "FormulaInputs<float>" { rows, columns, slab, pitch, costs, numbers }
        params::FormulaInputs<f64> as "FormulaInputs<double>" { rows, columns, slab, pitch, costs, numbers }
        params::DeviceMember as "Member" { start, interleaved, length, radius, cutoff }
        params::PairParams<f32> as "PairParams<float>" { queries, targets, query_count, target_count, highest, top, left, corner, results, answer, scratch, line_cells, control, inputs }
    };
    compile("dtw.cu", &formula);
    let align_batch = layouts! {
        params::BatchPlan as "BatchPlan" { tasks, queries, targets, query_list, target_list, scratch, scratch_bytes, line_steps, control }
        params::DeviceSequences as "Sequences" { codes, offsets }
        params::AlignBatchInputs as "AlignBatchInputs" { queries, targets, scoring, scores, traces, operations, operation_words, mode }
        params::Trace as "Trace" { query_start, target_start, query_end, target_end, operations }
    };
    compile("align_batch.cu", &align_batch);
    let align_list = layouts! {
        params::AlignListInputs as "AlignListInputs" { query, target, scoring, scores, traces, operations, first_words, strip_rows, mode }
    };
    let staging = [1, 2].map(|pieces| {
        let bytes = params::list_traceback_bytes(pieces);
        format!("static_assert(sizeof(ListTraceback<{pieces}>::Staging) == {bytes});\n")
    });
    compile("align_list.cu", &(align_list + &staging.concat()));
    let trellis = layouts! {
        params::TrellisParams as "TrellisParams<float>" { x, y, targets, lengths, values, scales, items, rows, columns, channels, blank, radius, percent, factor, tape, gradient, lines, tickets, control }
    };
    compile("trellis.cu", &trellis);
    let stencil = layouts! {
        params::StencilParams as "StencilParams<float>" { cells, loads, residuals, visits, tickets, height, width, pitch, plane_pitch, constants, control }
        params::DeviceVisit as "Visit" { plane, strip, sweeps, above, before, earlier }
    };
    compile("sor.cu", &stencil);
    let front = layouts! {
        params::FrontParams as "FrontParams<float>" { cells, coefficients, guide, visits, urgencies, tickets, shape, source_slowness, constants, control, tile, sides, is_second, padding }
    };
    compile("eikonal.cu", &front);
    compile(
        "ceilings.cu",
        &layouts! { params::CeilingParams as "CeilingParams" { control, totals, repeats, step, floor } },
    );
}
