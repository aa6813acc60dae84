//! Notices a query that fits its target far better on the reverse strand, without aligning that strand.
//!
//! The k-mers of a group of queries go into an index, on both strands. One scan of a target then counts, for each
//! query and strand, how many different ones they share. So the time is linear in the letters, and a budget
//! confines it to the start of a large job.

use super::record::Record;

/// In letters of target scanned, which take a few nanoseconds each.
const BUDGET: usize = 1 << 24;
/// What it costs to sort a k-mer into the index, or to find one there.
const COST_OF_ENTRY: usize = 32;
/// The letters of a group of queries.
const GROUP_LETTERS: usize = 1 << 14;
/// A longer query has only this many of its k-mers indexed, evenly spaced.
const KMERS_OF_A_LONG_QUERY: usize = 1 << 11;
/// k is so large that chance gives a group and its targets this many k-mers in common, or fewer.
const SHARED_BY_CHANCE: f64 = 0.25;
/// The reverse strand must share this many times as many k-mers as the forward one.
const LEAD: usize = 4;
/// And it must share 1% of the shorter sequence's k-mers, within these bounds.
const ENOUGH_SHARED: [usize; 2] = [7, 32];

pub struct StrandCheck {
    budget: usize,
}

impl StrandCheck {
    pub fn new() -> Self {
        Self { budget: BUDGET }
    }

    /// The first such pair of any query and any target, unless the budget runs out before it.
    pub fn find_reversed<'a>(
        &mut self,
        queries: &'a [Record],
        targets: &'a [Record],
    ) -> Option<[&'a Record; 2]> {
        let longest = |records: &[Record]| records.iter().map(|record| record.letters.len()).max();
        if self.budget > 0 && longest(queries) > longest(targets).max(Some(GROUP_LETTERS)) {
            // A short target could lie between the indexed k-mers of a long query, so the two change places.
            self.scan(targets, queries).map(|[target, query]| [query, target])
        } else {
            self.scan(queries, targets)
        }
    }

    fn scan<'a>(&mut self, mut queries: &'a [Record], targets: &'a [Record]) -> Option<[&'a Record; 2]> {
        while self.budget > 0 && !queries.is_empty() {
            let mut letters = 0;
            let fits = |query: &&Record| {
                letters += query.letters.len();
                letters <= GROUP_LETTERS
            };
            let group = queries.split_off(..queries.iter().take_while(fits).count().max(1))?;
            let mut index = Index::new(group, targets.iter().map(|target| target.letters.len()).sum());
            self.spend(COST_OF_ENTRY * index.entries.len() + targets.len());
            for (number, target) in targets.iter().enumerate() {
                let shared = index.shared_with(number, &target.letters);
                for matches in shared.chunk_by(|one, next| one.query == next.query) {
                    let query = &group[matches[0].query];
                    let reverse = matches.iter().filter(|entry| entry.is_reverse).count();
                    let shorter = query.letters.len().min(target.letters.len()) / stride(query);
                    let enough = (shorter / 100).clamp(ENOUGH_SHARED[0], ENOUGH_SHARED[1]);
                    if reverse >= enough.max(LEAD * (matches.len() - reverse)) {
                        return Some([query, target]);
                    }
                }
                self.spend(target.letters.len() + COST_OF_ENTRY * shared.len());
                if self.budget == 0 {
                    break;
                }
            }
        }
        None
    }

    fn spend(&mut self, cost: usize) {
        self.budget = self.budget.saturating_sub(cost);
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    kmer: u64,
    query: usize,
    is_reverse: bool,
}

struct Index {
    k: usize,
    /// In order, and no two alike.
    entries: Vec<Entry>,
    /// For the first entry of each k-mer, the last target in which it was found.
    found_in: Vec<Option<usize>>,
    /// By a k-mer's last letters, whether any entry ends in them. It spares most searches.
    endings: Vec<bool>,
}

impl Index {
    fn new(queries: &[Record], target_letters: usize) -> Self {
        let k = choose_k(queries, target_letters);
        let mut entries = Vec::new();
        for (query, record) in queries.iter().enumerate() {
            for [forward, reverse] in kmers(&record.letters, k).step_by(stride(record)) {
                entries.push(Entry { kmer: forward, query, is_reverse: false });
                entries.push(Entry { kmer: reverse, query, is_reverse: true });
            }
        }
        entries.sort_unstable();
        entries.dedup();
        let mut endings = vec![false; (32 * entries.len()).next_power_of_two()];
        let mask = endings.len() - 1;
        entries.iter().for_each(|entry| endings[entry.kmer as usize & mask] = true);
        Self { k, found_in: vec![None; entries.len()], entries, endings }
    }

    /// The entries whose k-mer is in a target, once each, query by query.
    fn shared_with(&mut self, target: usize, letters: &[u8]) -> Vec<Entry> {
        let (mut shared, mask) = (Vec::new(), self.endings.len() - 1);
        for [kmer, _] in kmers(letters, self.k).filter(|&[kmer, _]| self.endings[kmer as usize & mask]) {
            let first = self.entries.partition_point(|entry| entry.kmer < kmer);
            let is_listed = self.entries.get(first).is_some_and(|entry| entry.kmer == kmer);
            if is_listed && self.found_in[first].replace(target) != Some(target) {
                shared.extend(self.entries[first..].iter().take_while(|entry| entry.kmer == kmer));
            }
        }
        shared.sort_unstable_by_key(|entry: &Entry| entry.query);
        shared
    }
}

fn stride(query: &Record) -> usize {
    if query.letters.len() > GROUP_LETTERS { query.letters.len() / KMERS_OF_A_LONG_QUERY } else { 1 }
}

/// Sequences rich in AT or in GC agree more often by chance, and get a larger k.
fn choose_k(queries: &[Record], target_letters: usize) -> usize {
    let sample = queries.iter().flat_map(|query| query.letters.iter().step_by(stride(query)));
    let mut counts = [1.0_f64; 5];
    sample.for_each(|&letter| counts[usize::from(BASE_OF[usize::from(letter)])] += 1.0);
    let [a, c, g, t, _] = counts;
    let bases = a + c + g + t;
    let agreement = ((a + t).powi(2) + (c + g).powi(2)) / (2.0 * bases * bases);
    let k = (SHARED_BY_CHANCE / (bases * target_letters as f64)).log(agreement);
    (k.ceil() as usize).clamp(6, 31)
}

/// Each k-mer of plain bases and its reverse complement, with two bits for a base.
fn kmers(letters: &[u8], k: usize) -> impl Iterator<Item = [u64; 2]> {
    let (mut forward, mut reverse, mut run) = (0, 0, 0);
    letters.iter().filter_map(move |&letter| {
        let base = BASE_OF[usize::from(letter)];
        run = if base == NO_BASE { 0 } else { run + 1 };
        forward = (forward << 2 | u64::from(base & 3)) & ((1 << (2 * k)) - 1);
        reverse = reverse >> 2 | u64::from(!base & 3) << (2 * k - 2);
        (run >= k).then_some([forward, reverse])
    })
}

const NO_BASE: u8 = 4;

/// 0 to 3 for `ACGT`, so that inverting the bits gives the complement.
static BASE_OF: [u8; 256] = {
    let (mut table, mut byte) = ([NO_BASE; 256], 0);
    while byte < table.len() {
        table[byte] = match (byte as u8).to_ascii_uppercase() {
            b'A' => 0,
            b'C' => 1,
            b'G' => 2,
            b'T' | b'U' => 3,
            _ => NO_BASE,
        };
        byte += 1;
    }
    table
};

#[cfg(test)]
mod tests {
    use std::hash::{DefaultHasher, Hash, Hasher};

    use wavetile::reverse_complement;

    use super::*;

    fn random(seed: usize, letters: &[u8], length: usize) -> Vec<u8> {
        let letter = |place| {
            let mut hasher = DefaultHasher::new();
            (seed, place).hash(&mut hasher);
            letters[hasher.finish() as usize % letters.len()]
        };
        (0..length).map(letter).collect()
    }

    /// The indices of the query and the target that are found.
    fn find(queries: &[Vec<u8>], targets: &[Vec<u8>]) -> Option<[String; 2]> {
        let record = |(index, letters): (usize, &Vec<u8>)| Record {
            name: index.to_string(),
            letters: letters.clone().into(),
            ..Record::default()
        };
        let [queries, targets] =
            [queries, targets].map(|side| Vec::from_iter(side.iter().enumerate().map(record)));
        StrandCheck::new()
            .find_reversed(&queries, &targets)
            .map(|pair| pair.map(|record| record.name.clone()))
    }

    #[test]
    fn a_reversed_stretch_is_found_at_any_length() {
        for (length, whole) in [(20, 100), (150, 50_000), (3000, 3000), (400_000, 400_000)] {
            let target = random(length, b"ACGT", whole);
            let mut query = target[whole - length..].to_vec();
            query.iter_mut().skip(25).step_by(25).for_each(|letter| *letter = b'a');
            let targets = [target];
            let reversed = [reverse_complement(&query)];
            assert!(find(&reversed, &targets).and(find(&targets, &reversed)).is_some(), "{length}");
            assert_eq!(find(&[query], &targets), None, "{length}");
        }
    }

    #[test]
    fn one_reversed_pair_is_found_among_many() {
        let mut records: Vec<_> = (0..300).map(|seed| random(seed, b"ACGT", 150)).collect();
        records[290] = reverse_complement(&records[200]);
        assert_eq!(find(&records, &records).unwrap(), ["200", "290"]);
    }

    #[test]
    fn chance_and_palindromes_are_not_found() {
        for seed in 0..300 {
            let (letters, length) = ([&b"ACGT"[..], b"AAAATTTTCG"][seed % 2], [20, 150, 5000][seed % 3]);
            let [query, target] = [seed, seed + 1000].map(|seed| random(seed, letters, length));
            let palindrome = [[&query[..], &reverse_complement(&query)].concat()];
            assert_eq!(find(&palindrome, &palindrome), None, "{seed}");
            assert_eq!(find(&[query], &[target]), None, "{seed}");
        }
        assert_eq!(find(&[vec![b'A'; 500], Vec::new()], &[vec![b'T'; 500], Vec::new()]), None);
    }
}
