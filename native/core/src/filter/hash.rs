//! Digests, and the filter that takes one of what passes through.

use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};

use super::Filter;
use crate::error::{Error, Result};

/// A digest in the making.
#[derive(Clone)]
pub struct Hasher(Algorithm);

#[derive(Clone)]
enum Algorithm {
    Sha256(Sha256),
    Sha512(Sha512),
    Sha1(Sha1),
    Md5(Md5),
    Blake3(Box<blake3::Hasher>),
}

impl Hasher {
    /// Takes one of the names in `lib/tasks/recipes.js`.
    pub fn new(name: &str) -> Result<Self> {
        Ok(Self(match name {
            "sha256" => Algorithm::Sha256(Sha256::new()),
            "sha512" => Algorithm::Sha512(Sha512::new()),
            "sha1" => Algorithm::Sha1(Sha1::new()),
            "md5" => Algorithm::Md5(Md5::new()),
            "blake3" => Algorithm::Blake3(Box::default()),
            _ => return Err(Error::internal(format_args!("no hash {name}"))),
        }))
    }

    /// Adds input.
    pub fn update(&mut self, input: &[u8]) {
        match &mut self.0 {
            Algorithm::Sha256(state) => state.update(input),
            Algorithm::Sha512(state) => state.update(input),
            Algorithm::Sha1(state) => state.update(input),
            Algorithm::Md5(state) => state.update(input),
            Algorithm::Blake3(state) => drop(state.update(input)),
        }
    }

    /// The digest of the input so far.
    pub fn finalize(&self) -> Vec<u8> {
        match &self.0 {
            Algorithm::Sha256(state) => state.clone().finalize().to_vec(),
            Algorithm::Sha512(state) => state.clone().finalize().to_vec(),
            Algorithm::Sha1(state) => state.clone().finalize().to_vec(),
            Algorithm::Md5(state) => state.clone().finalize().to_vec(),
            Algorithm::Blake3(state) => state.finalize().as_bytes().to_vec(),
        }
    }

    /// Replaces a digest of this algorithm by its own digest, `times` times.
    pub fn rehash(&self, digest: &mut [u8], times: u32) {
        #[cfg(target_arch = "x86_64")]
        if matches!(self.0, Algorithm::Sha256(_)) && super::sha256_chain::try_rehash(digest, times)
        {
            return;
        }
        let once: fn(&mut [u8]) = match self.0 {
            Algorithm::Sha256(_) => rehash::<Sha256>,
            Algorithm::Sha512(_) => rehash::<Sha512>,
            Algorithm::Sha1(_) => rehash::<Sha1>,
            Algorithm::Md5(_) => rehash::<Md5>,
            Algorithm::Blake3(_) => {
                |digest| digest.copy_from_slice(blake3::hash(digest).as_bytes())
            }
        };
        (0..times).for_each(|_| once(digest));
    }
}

fn rehash<D: Digest>(digest: &mut [u8]) {
    let next = D::digest(&digest[..<D as Digest>::output_size()]);
    digest.copy_from_slice(&next);
}

impl Filter for Hasher {
    fn feed(&mut self, input: &[u8], output: &mut Vec<u8>) -> Result<usize> {
        self.update(input);
        output.try_reserve(input.len())?;
        output.extend_from_slice(input);
        Ok(input.len())
    }

    fn finish(&mut self, _: &mut Vec<u8>) -> Result<()> {
        Ok(())
    }

    fn digest(&self) -> Option<Vec<u8>> {
        Some(self.finalize())
    }
}
