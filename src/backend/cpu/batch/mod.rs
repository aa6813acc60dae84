//! Many small alignments, one to a lane.

use super::Cpu;

impl Cpu {
    /// A rough time for a batch, for choosing a back end. `steps` are those of its tracebacks.
    pub fn seconds_for_batch(&self, cells: f64, letters: f64, steps: f64) -> f64 {
        let on_one_thread = cells / (1.2e9 * self.lanes::<i16>() as f64) + letters / 1e9 + steps * 4e-7;
        on_one_thread / rayon::current_num_threads() as f64
    }
}
