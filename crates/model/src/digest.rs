use sha2::{Digest, Sha256};

/// The first `N` bytes of the SHA-256 of `bytes`. Ids are built on it, so it must never change.
pub fn digest<const N: usize>(bytes: &[u8]) -> [u8; N] {
    let hash = Sha256::digest(bytes);
    std::array::from_fn(|index| hash[index])
}
