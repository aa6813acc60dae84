//! Which amino acid each codon stands for.

use crate::error::{Error, Result};
use crate::rules::align::{Alphabet, DNA_LETTERS, bases_of};

/// By codon, in alphabetical order.
const STANDARD: &[u8; 64] = b"KNKNTTTTRSRSIIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSS*CWCLFLF";

/// NCBI's numbers, and where each code departs from the standard one.
const DEPARTURES: [(u8, &str); 27] = [
    (1, ""),
    (2, "AGA=* AGG=* ATA=M TGA=W"),
    (3, "ATA=M CTA=T CTC=T CTG=T CTT=T TGA=W"),
    (4, "TGA=W"),
    (5, "AGA=S AGG=S ATA=M TGA=W"),
    (6, "TAA=Q TAG=Q"),
    (9, "AAA=N AGA=S AGG=S TGA=W"),
    (10, "TGA=C"),
    (11, ""),
    (12, "CTG=S"),
    (13, "AGA=G AGG=G ATA=M TGA=W"),
    (14, "AAA=N AGA=S AGG=S TAA=Y TGA=W"),
    (15, "TAG=Q"),
    (16, "TAG=L"),
    (21, "AAA=N AGA=S AGG=S ATA=M TGA=W"),
    (22, "TAG=L TCA=*"),
    (23, "TTA=*"),
    (24, "AGA=S AGG=K TGA=W"),
    (25, "TGA=G"),
    (26, "CTG=A"),
    (27, "TAA=Q TAG=Q TGA=W"),
    (28, "TAA=Q TAG=Q TGA=W"),
    (29, "TAA=Y TAG=Y"),
    (30, "TAA=E TAG=E"),
    (31, "TAA=E TAG=E TGA=W"),
    (32, "TAG=W"),
    (33, "AGA=S AGG=K TAA=Y TGA=W"),
];

/// Each base's place in `DNA_LETTERS`, and 4 for any other byte.
static BASE_CODES: [u8; 256] = {
    let (mut codes, mut code) = ([4; 256], 0);
    while code < 4 {
        codes[DNA_LETTERS[code] as usize] = code as u8;
        codes[DNA_LETTERS[code].to_ascii_lowercase() as usize] = code as u8;
        code += 1;
    }
    codes
};

/// One of NCBI's translation tables.
///
/// ```
/// use wavetile::GeneticCode;
///
/// assert_eq!(GeneticCode::STANDARD.translate(b"ATGGCNNNNtgaAC"), b"MAX*");
/// assert_eq!(GeneticCode::numbered(2)?.translate(b"ATAUGA"), b"MW");
/// # Ok::<(), wavetile::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GeneticCode([u8; 64]);

impl GeneticCode {
    /// Number 1.
    pub const STANDARD: Self = Self(*STANDARD);

    /// By codon.
    pub(super) fn amino_acids(&self) -> &[u8] {
        &self.0
    }

    /// The code with this number at NCBI, such as 2 for the mitochondria of vertebrates.
    ///
    /// # Errors
    /// [`Error::Invalid`] if there is none. It lists the numbers.
    pub fn numbered(number: u8) -> Result<Self> {
        let Some((_, departures)) = DEPARTURES.iter().find(|&&(known, _)| known == number) else {
            let numbers = DEPARTURES.map(|(number, _)| number.to_string()).join(", ");
            return Err(Error::invalid(format!("there is no genetic code {number}; NCBI's are {numbers}")));
        };
        let mut code = Self::STANDARD;
        for departure in departures.split_whitespace().map(str::as_bytes) {
            code.0[index_of([departure[0], departure[1], departure[2]])] = departure[4];
        }
        Ok(code)
    }

    /// The amino acid of each whole codon, with `*` for a stop, and `X` where the letters leave it open.
    #[must_use]
    pub fn translate(&self, dna: &[u8]) -> Vec<u8> {
        let amino_acid = |&codon: &[u8; 3]| match codon.iter().all(|&base| BASE_CODES[usize::from(base)] < 4)
        {
            true => self.0[index_of(codon)],
            false => self.of_ambiguous(codon),
        };
        dna.as_chunks().0.iter().map(amino_acid).collect()
    }

    fn of_ambiguous(&self, codon: [u8; 3]) -> u8 {
        let [first, second, third] = codon.map(|letter| match bases_of(Alphabet::Dna.fold(letter)) {
            [] => &DNA_LETTERS[..4],
            bases => bases,
        });
        let codons = first
            .iter()
            .flat_map(|&a| second.iter().flat_map(move |&b| third.iter().map(move |&c| [a, b, c])));
        let mut meanings = codons.map(|codon| self.0[index_of(codon)]);
        meanings.next().filter(|&one| meanings.all(|other| other == one)).unwrap_or(b'X')
    }
}

fn index_of(bases: [u8; 3]) -> usize {
    bases.iter().fold(0, |index, &base| 4 * index + usize::from(BASE_CODES[usize::from(base)]))
}
