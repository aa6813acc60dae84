//! Cards that are missing, old, limited or shared.

use std::sync::atomic::Ordering::SeqCst;

use ndarray::Array2;
use wavetile::{Backend, Eikonal, Error, Mode, Options, Schedule, Solver, Sor};

use crate::emulator::Emulator;
use crate::jobs::{
    SCHEDULES, aligner, costs, dna, expected, on_gpu, score, solve, stop_once_begun, sweep_for_ever,
};

#[test]
fn an_unusable_card_says_why_and_auto_does_without_it() {
    for (knob, value, ordinal, words) in [
        ("DEVICES", 0, 0, "CUDA_VISIBLE_DEVICES"),
        ("DEVICES", 2, 2, "no device 2; the driver shows 2"),
        ("DRIVER", 11040, 0, "too old: it runs CUDA 11.4"),
        ("CAPABILITY", 61, 0, "the kernels need 7.0 or later"),
        ("CAPABILITY", 70, 0, "a CUDA 12 toolkit and WAVETILE_CUDA_ARCHS=70"),
        ("MODULE_ERROR", 209, 0, "this card's compute capability"),
        ("MODULE_ERROR", 222, 0, "update the NVIDIA driver"),
    ] {
        let Some(mut emulator) = Emulator::take() else { return };
        emulator.set(knob, value);
        let refusal = Solver::with_options(on_gpu().device(ordinal)).and_then(|solver| solve(&solver, 9, 9));
        assert!(
            matches!(&refusal, Err(Error::NoGpu { reason, .. }) if reason.contains(words)),
            "{refusal:?}"
        );
        let auto =
            Solver::with_options(Options::default().device(ordinal).progress(stop_once_begun)).unwrap();
        assert!([(); 2].iter().all(|()| matches!(sweep_for_ever(&auto), Error::Cancelled)), "{knob} {value}");
        let stats = auto.take_stats();
        assert_eq!((stats.backend, stats.notes.len()), (Backend::Cpu, usize::from(value != 0)), "{stats:?}");
        assert!(stats.notes.iter().all(|note| note.contains(words) && note.ends_with("using the CPU")));
    }
}

#[test]
fn a_smaller_card_gets_a_smaller_share() {
    let Some(mut emulator) = Emulator::take() else { return };
    [("DEVICES", 2), ("SMS", 3), ("OTHER_SMS", 1)]
        .into_iter()
        .for_each(|(knob, value)| emulator.set(knob, value));
    let (aligner, reads) =
        (aligner(Mode::Global).every_cell(), Vec::from_iter((1..=16).map(|step| dna(80, step))));
    let jobs: [&dyn Fn(&Solver) -> String; 2] = [
        &|solver| format!("{:?}", solver.align(&aligner, &dna(600, 7), &dna(2400, 11)).unwrap()),
        &|solver| format!("{:?}", solver.score_all(&aligner, &reads, &reads).unwrap()),
    ];
    for job in jobs {
        let cards = Solver::with_options(on_gpu().all_devices()).unwrap();
        assert_eq!(job(&cards), job(&Solver::new(Backend::Cpu).unwrap()));
        let shares = cards.take_stats().shares;
        assert!(shares[1] > 0 && shares[0] > 2 * shares[1], "{shares:?}");
    }
}

#[test]
fn a_failure_on_one_card_of_a_relay_ends_the_others() {
    let Some(mut emulator) = Emulator::take() else { return };
    emulator.set("DEVICES", 3);
    let (cards, mut failures) = (Solver::with_options(on_gpu().all_devices()).unwrap(), 0);
    let expected = score(&Solver::new(Backend::Cpu).unwrap(), 1000, 1100).unwrap();
    for call in (1..400).step_by(13) {
        emulator.set("FAIL_CALL", call);
        match score(&cards, 1000, 1100) {
            Ok(found) => assert_eq!(found, expected),
            Err(Error::Driver { .. }) => failures += 1,
            Err(other) => panic!("call {call}: {other}"),
        }
    }
    emulator.set("FAIL_CALL", 0);
    assert!(failures > 10 && score(&cards, 1000, 1100).unwrap() == expected);
}

#[test]
fn auto_finishes_a_relay_on_the_cpu_if_the_kernels_do_not_load() {
    let Some(mut emulator) = Emulator::take() else { return };
    [("DEVICES", 2), ("MODULE_ERROR", 209)].into_iter().for_each(|(knob, value)| emulator.set(knob, value));
    let solve = |solver: &Solver| {
        solver.score(&aligner(Mode::Local).every_cell(), &dna(130_000, 7), &dna(130_000, 11)).unwrap()
    };
    let auto = Solver::with_options(Options::default().all_devices().threads(1)).unwrap();
    assert_eq!(solve(&auto), solve(&Solver::new(Backend::Cpu).unwrap()));
    assert!(auto.take_stats().notes[0].ends_with("using the CPU"));
}

#[test]
fn under_a_watchdog_long_work_is_cut_into_launches() {
    let Some(mut emulator) = Emulator::take() else { return };
    let (grid, reads) = (costs((100, 200)), Vec::from_iter((1..=200).map(|step| dna(60, step))));
    let (query, target) = (dna(300, 7), dna(150_000, 11));
    let jobs: [&dyn Fn(&Solver) -> String; 4] = [
        &|solver| format!("{:?}", score(solver, 20_000, 100)),
        &|solver| format!("{:?}", solver.score(&aligner(Mode::Local), &query, &target)),
        &|solver| format!("{:?}", solver.score_paired(&aligner(Mode::Local), &reads, &reads)),
        &|solver| format!("{:?}", solver.solve(&Sor::new(grid.view()).sweeps(9).with_table())),
    ];
    // A time slice is then over before any task is.
    emulator.set("CLOCK_RATE", 100_000);
    emulator.set("WATCHDOG", 1);
    for job in jobs {
        emulator.knob("LAUNCHES").store(0, SeqCst);
        assert_eq!(job(&Solver::with_options(on_gpu()).unwrap()), job(&Solver::new(Backend::Cpu).unwrap()));
        assert!(emulator.get("LAUNCHES") > 1, "{} launches", emulator.get("LAUNCHES"));
    }
    let refusal = Solver::with_options(on_gpu().schedule(Schedule::GridSync)).unwrap_err();
    assert!(refusal.to_string().contains("use the chain"), "{refusal}");
}

#[cfg(all(feature = "cli", target_os = "linux"))]
#[test]
fn the_program_starts_without_a_driver() {
    // An empty library on the search path hides any real one.
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("libcuda.so.1"), "").unwrap();
    std::fs::write(folder.path().join("cost.csv"), "1,9,9\n2,3,4\n").unwrap();
    let path_on = |backend| {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_wavetile"));
        command.current_dir(&folder).env("LD_LIBRARY_PATH", folder.path());
        command.args(["path", "cost.csv", "--format", "json", "--backend", backend]).output().unwrap()
    };
    let answer: serde_json::Value = serde_json::from_slice(&path_on("auto").stdout).unwrap();
    assert_eq!(answer["value"].as_f64(), Some(8.0));
    let refusal = path_on("gpu");
    assert_eq!(refusal.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&refusal.stderr).contains("libcuda.so.1) cannot be loaded"));
}

#[test]
fn only_grid_sync_needs_cooperative_launches() {
    let Some(mut emulator) = Emulator::take() else { return };
    emulator.set("COOPERATIVE", 0);
    for schedule in SCHEDULES {
        let outcome = Solver::with_options(on_gpu().schedule(schedule)).and_then(|gpu| solve(&gpu, 70, 70));
        match schedule {
            Schedule::GridSync => assert!(outcome.unwrap_err().to_string().contains("cooperative")),
            _ => assert_eq!(outcome.unwrap(), expected(70, 70)),
        }
    }
}

#[test]
fn the_chain_finishes_on_a_shared_card_that_starts_the_last_block_first() {
    let Some(mut emulator) = Emulator::take() else { return };
    let right = expected(4500, 300);
    emulator.set("REVERSED", 1);
    for resident in [1, 2] {
        emulator.set("RESIDENT", resident);
        let solver = Solver::with_options(on_gpu()).unwrap();
        assert!(solve(&solver, 4500, 300).unwrap() == right);
        let blocks = solver.take_stats().gpu.unwrap().blocks;
        assert!(blocks as i64 > resident, "{blocks} blocks would all be resident");
    }
}

#[test]
fn sweeps_finish_on_a_shared_card_that_starts_blocks_in_reverse() {
    let Some(mut emulator) = Emulator::take() else { return };
    emulator.set("REVERSED", 1);
    emulator.set("RESIDENT", 2);
    let grid = Array2::from_shape_fn((100, 200), |(i, j)| (1 + i * j % 7) as f32);
    let solve = |backend| {
        let solver = Solver::new(backend).unwrap();
        let relaxed = solver.solve(&Sor::new(grid.view()).sweeps(9).with_table()).unwrap();
        (relaxed, solver.solve(&Eikonal::new(grid.view(), [(50, 50)]).with_table()).unwrap())
    };
    assert!(solve(Backend::Gpu) == solve(Backend::Reference));
}

#[test]
fn auto_starts_the_gpu_before_the_first_chunk_of_a_long_search_only() {
    let Some(emulator) = Emulator::take() else { return };
    let (aligner, queries) = (aligner(Mode::Local), ["GATTACA".repeat(100)]);
    for (letters, is_worth_it) in [(1000, false), (1 << 40, true)] {
        let auto = Solver::new(Backend::Auto).unwrap();
        let _search = auto.start_search::<&str>(&aligner, &queries, 1).expecting(letters);
        assert_eq!(emulator.get("RESOURCES") > 0, is_worth_it, "{letters} letters");
    }
}

#[test]
fn auto_judges_by_the_card_in_hand() {
    let grid = Array2::<f64>::ones((1000, 1000));
    for (slowdown, is_used) in [(1, true), (10_000, false)] {
        let Some(mut emulator) = Emulator::take() else { return };
        emulator.set("SLOWDOWN", slowdown);
        let auto = Solver::with_options(Options::default().threads(1).progress(stop_once_begun)).unwrap();
        assert!(matches!(auto.solve(&Sor::new(grid.view()).sweeps(1 << 30)), Err(Error::Cancelled)));
        assert_eq!(emulator.get("LAUNCHES") > 0, is_used);
    }
}
