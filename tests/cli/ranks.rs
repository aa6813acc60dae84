//! `--mpi`, under Open MPI's `mpirun`.

use std::fs;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::long_jobs::{COMMANDS, inputs, results, signal, stats, wait_until};
use crate::sandbox::Sandbox;

const ENDLESS: &str =
    "align a.fa b.fa --backend reference --checkpoint saved --checkpoint-every 0.5 -o out.paf";

/// A rank for each of the `commands`.
fn mpirun(sandbox: &Sandbox, commands: &[&str]) -> Command {
    let mut mpirun = Command::new("mpirun");
    mpirun.current_dir(sandbox.path("")).args(["--oversubscribe", "--bind-to", "none"]).stdin(Stdio::null());
    mpirun.envs([("OMPI_ALLOW_RUN_AS_ROOT", "1"), ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1")]);
    // Launchers that start at once race to create a common folder.
    mpirun.env("TMPDIR", sandbox.path(""));
    for (rank, command) in commands.iter().enumerate() {
        mpirun.args((rank > 0).then_some(":")).args(["-n", "1", env!("CARGO_BIN_EXE_wavetile")]);
        mpirun.args(command.split(' ')).arg("--mpi");
    }
    mpirun
}

#[test]
fn one_two_and_three_ranks_give_the_bytes_of_the_reference() {
    let sandbox = inputs(5000);
    let typed = ("solve abs(a-b)+min(n,w,nw) --rows a=set.csv --columns b=set.csv --all-pairs", &[][..]);
    for (command, files) in COMMANDS.into_iter().chain([typed]) {
        let expected = results(&sandbox, sandbox.command(&format!("{command} --backend reference")), files).0;
        for ranks in 1..=3 {
            let command = format!("{command} --stats");
            let (found, errors) = results(&sandbox, mpirun(&sandbox, &vec![&*command; ranks]), files);
            assert!(found == expected, "{command} on {ranks}");
            assert_eq!(errors.matches("\"cells\"").count(), 1, "{errors}");
            let shares = stats(&errors)["shares"].as_array().cloned().unwrap_or_default();
            assert_eq!(
                shares.iter().filter(|&share| share != 0).count().max(1),
                ranks,
                "{command}: {errors}"
            );
        }
    }
}

#[cfg(feature = "cuda")]
#[test]
fn ranks_take_a_gpu_each_and_may_mix_with_a_cpu() {
    let (sandbox, command) = (inputs(2000), "align a.fa b.fa --format json --stats");
    let expected = results(&sandbox, sandbox.command(command), &[]).0;
    let [gpu, cpu] = ["gpu", "cpu"].map(|backend| format!("{command} --backend {backend} --check"));
    let (found, errors) = results(&sandbox, mpirun(&sandbox, &[&gpu, &cpu, &gpu]), &[]);
    assert!(found == expected && stats(&errors)["backend"] == "gpu", "{errors}");
}

#[test]
fn an_error_on_any_rank_ends_them_all_with_one_message_and_no_file() {
    let (sandbox, good) = (inputs(5000), "align a.fa b.fa -o out.paf");
    sandbox.write("bad.fa", ">bad\nGATT!CA\n");
    sandbox.write("tiny.fa", ">tiny\nGATTACA\n");
    let [bad, tiny, absent] = ["bad.fa", "tiny.fa", "absent.fa"].map(|name| good.replace("b.fa", name));
    let (other, misspelt) = (format!("{good} --match 3"), format!("{good} --macht 3"));
    for (commands, code, words) in [
        ([&*bad, &bad, &bad], 1, "bad.fa"),
        ([&misspelt, &misspelt, &misspelt], 2, "'--macht'"),
        ([&absent, good, good], 1, "error: cannot read absent.fa"),
        ([good, good, &absent], 1, "error: rank 2: cannot read absent.fa"),
        ([&tiny, &tiny, &absent], 1, "error: rank 2: cannot read absent.fa"),
        ([good, &other, good], 1, "error: rank 1: its inputs or options are not those of rank 0"),
        ([good, &tiny, good], 1, "rank 1 has ended early"),
    ] {
        let ended = mpirun(&sandbox, &commands).output().unwrap();
        let errors = String::from_utf8(ended.stderr).unwrap();
        assert_eq!((ended.status.code(), errors.matches("error: ").count()), (Some(code), 1), "{errors}");
        assert!(errors.contains(words), "{errors}");
        assert!(sandbox.names().iter().all(|name| !name.contains("out") && !name.contains("wavetile")));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_killed_or_stopped_rank_ends_the_job() {
    for (victim, name) in [(0, "KILL"), (2, "KILL"), (1, "TERM")] {
        let sandbox = inputs(400_000);
        let mut launcher = mpirun(&sandbox, &[ENDLESS; 3]).stderr(Stdio::null()).spawn().unwrap();
        wait_until(&mut launcher, || sandbox.path("saved/wavetile.checkpoint").exists());
        let children =
            Command::new("pgrep").args(["-P", &launcher.id().to_string()]).output().unwrap().stdout;
        let ranks =
            Vec::from_iter(str::from_utf8(&children).unwrap().lines().map(|id| id.parse::<u32>().unwrap()));
        signal(name, ranks[victim]);

        let began = Instant::now();
        let has_ended =
            |id| !fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|stat| !stat.contains(") Z"));
        while launcher.try_wait().unwrap().is_none() || !ranks.iter().all(has_ended) {
            assert!(began.elapsed() < Duration::from_secs(45), "the job hangs after {name} to rank {victim}");
            std::thread::sleep(Duration::from_millis(20));
        }
        assert!(!launcher.wait().unwrap().success() && !sandbox.path("out.paf").exists());
    }
}

#[test]
fn a_checkpoint_of_three_ranks_resumes_on_two() {
    let (sandbox, command) = (inputs(40_000), "align a.fa b.fa --format json --stats");
    let expected = results(&sandbox, sandbox.command(command), &[]).0;
    let job = format!("{command} --checkpoint saved --checkpoint-every 0.1");
    let slow = format!("{job} --backend reference");
    let mut launcher =
        mpirun(&sandbox, &[&*slow; 3]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let borders = sandbox.path("saved/wavetile.borders.1");
    wait_until(&mut launcher, || fs::metadata(&borders).is_ok_and(|log| log.len() > 1 << 20));
    signal("TERM", launcher.id());
    launcher.wait().unwrap();

    let (found, errors) = results(&sandbox, mpirun(&sandbox, &[&*job; 2]), &[]);
    assert!(found == expected && stats(&errors)["computed_cells"] != stats(&errors)["cells"], "{errors}");
}
