//! Follows a running kernel through mapped memory: reports its progress, and aborts it when the caller
//! cancels or nothing moves.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::time::{Duration, Instant};
use std::{env, thread};

use crate::backend::gpu::driver::{Device, Event, Pinned, Stream};
use crate::error::{Error, Result};

/// How long a kernel may show no sign of life, and then how long it has to obey the abort. A card that other
/// processes share can keep a kernel waiting for seconds.
const PATIENCE: Duration = Duration::from_secs(30);
const PATIENCE_SETTING: &str = "WAVETILE_GPU_PATIENCE";
const REPORT_INTERVAL: Duration = Duration::from_millis(10);
/// A sleep overshoots by 50 us or more, which a short kernel would feel.
const SPIN: Duration = Duration::from_millis(2);
const LONGEST_SLEEP: Duration = Duration::from_millis(1);

/// By ordinal, counts the signs of life of this process's kernels on a card. One that is queued behind another shows
/// none of its own.
static SIGNS_OF_LIFE: [AtomicU64; 64] = [const { AtomicU64::new(0) }; 64];

/// Measures for how long no kernel on a card has moved.
struct Silence {
    signs: &'static AtomicU64,
    seen: u64,
    since: Instant,
}

impl Silence {
    fn on(device: &Device) -> Self {
        let signs = &SIGNS_OF_LIFE[device.card().ordinal % SIGNS_OF_LIFE.len()];
        Self { signs, seen: signs.load(Relaxed), since: Instant::now() }
    }

    fn length(&mut self) -> Duration {
        let signs = self.signs.load(Relaxed);
        if signs != self.seen {
            (self.seen, self.since) = (signs, Instant::now());
        }
        self.since.elapsed()
    }
}

/// The kernels' `Signals`. They write the first word and read the second.
#[repr(C)]
struct Signals {
    cells_done: AtomicU64,
    abort: AtomicU32,
    pad: u32,
}

/// Between [`start`](Self::start) and a successful [`wait`](Self::wait), kernels may be running. Their memory must
/// stay until then, or until [`abort`](Self::abort).
pub struct Watch {
    device: Device,
    signals: Pinned,
    start: Event,
    end: Event,
    patience: Duration,
    is_running: bool,
}

impl Watch {
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self {
            device: device.clone(),
            signals: device.pinned(size_of::<Signals>())?,
            start: device.event()?,
            end: device.event()?,
            patience: patience()?,
            is_running: false,
        })
    }

    /// Where kernels find their `Signals`.
    pub fn signals_address(&self) -> u64 {
        self.signals.address()
    }

    /// Call it before kernels are enqueued on `stream`.
    pub fn start(&mut self, stream: &Stream) -> Result<()> {
        assert!(!self.is_running, "the last kernels were not waited for");
        // This fails on an abandoned device, whose runaway kernel may still write the signals.
        stream.record(&self.start)?;
        self.signals.bytes_mut().fill(0);
        self.is_running = true;
        Ok(())
    }

    /// Call it after them.
    pub fn mark_end(&self, stream: &Stream) -> Result<()> {
        stream.record(&self.end)
    }

    pub fn cells_done(&mut self) -> u64 {
        self.signals().cells_done.load(Relaxed)
    }

    /// Gives the time that the kernels took. `on_progress` gets the cells done, a hundred times a second and at the end.
    pub fn wait(&mut self, mut on_progress: impl FnMut(u64) -> Result<()>) -> Result<Duration> {
        let began = Instant::now();
        let (mut silence, mut reported, mut last_seen) = (Silence::on(&self.device), began, 0);
        while self.is_running {
            pause(began);
            let now = Instant::now();
            self.is_running = !self.end.is_done()?;
            let seen = self.cells_done();
            if seen != last_seen {
                last_seen = seen;
                silence.signs.fetch_add(1, Relaxed);
            } else if self.is_running && silence.length() > self.patience {
                return Err(Error::Stalled { waited: self.patience });
            }
            if !self.is_running || now - reported >= REPORT_INTERVAL {
                reported = now;
                on_progress(seen)?;
            }
        }
        self.end.since(&self.start)
    }

    /// Ends any kernels that were not waited for. If they will not end, the device is abandoned.
    pub fn abort(&mut self, stream: &Stream) {
        if !std::mem::take(&mut self.is_running) {
            return;
        }
        self.signals().abort.store(1, Relaxed);
        let (began, mut silence) = (Instant::now(), Silence::on(&self.device));
        // An error that repeats is a fault of the context, which has ended its kernels.
        while let Ok(false) = stream.is_done().or_else(|_| stream.is_done()) {
            if silence.length() > self.patience {
                return self.device.abandon();
            }
            pause(began);
        }
    }

    fn signals(&mut self) -> &Signals {
        // SAFETY: the bytes have the struct's size and alignment, and the words that kernels share are atomic.
        unsafe { &*self.signals.bytes_mut().as_mut_ptr().cast::<Signals>() }
    }
}

fn patience() -> Result<Duration> {
    let Some(text) = env::var_os(PATIENCE_SETTING).filter(|text| !text.is_empty()) else {
        return Ok(PATIENCE);
    };
    let seconds = text.to_str().and_then(|text| text.trim().parse().ok()).filter(|&seconds| seconds > 0);
    seconds.map(Duration::from_secs).ok_or_else(|| {
        Error::invalid(format!("{PATIENCE_SETTING} is {text:?}; give whole seconds, from 1, or unset it"))
    })
}

/// Waits between two polls, for under 1% of the time since `began`.
pub(super) fn pause(began: Instant) {
    match began.elapsed() {
        waited if waited < SPIN => thread::yield_now(),
        waited => thread::sleep(LONGEST_SLEEP.min(waited / 128)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::gpu::driver::{Buffer, device_for_test};

    /// With work under way that lasts many polls, gives no sign of life and ignores the abort.
    fn busy() -> Option<(Watch, Stream, Buffer)> {
        let device = device_for_test()?;
        let (mut watch, stream) = (Watch::new(&device).unwrap(), device.stream().unwrap());
        let buffer = device.buffer(32 << 20).unwrap();
        watch.start(&stream).unwrap();
        (0..200).for_each(|_| stream.zero(&buffer, 0..buffer.len()).unwrap());
        watch.mark_end(&stream).unwrap();
        Some((watch, stream, buffer))
    }

    #[test]
    fn an_abort_waits_for_the_stream_and_is_lowered_for_the_next_kernel() {
        let Some((mut watch, stream, _buffer)) = busy() else { return };
        watch.abort(&stream);
        assert!(stream.is_done().unwrap() && watch.signals().abort.load(Relaxed) == 1);
        watch.start(&stream).unwrap();
        assert_eq!(watch.signals().abort.load(Relaxed), 0);
    }

    #[test]
    fn work_that_stalls_and_ignores_the_abort_leaves_the_device_dead() {
        let Some((mut watch, stream, _buffer)) = busy() else { return };
        watch.patience = Duration::ZERO;
        assert!(matches!(watch.wait(|_| Ok(())), Err(Error::Stalled { .. })));
        watch.abort(&stream);
        assert!(watch.start(&stream).unwrap_err().to_string().contains("did not stop"));
    }
}
