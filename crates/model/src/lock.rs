use std::sync::{Mutex, MutexGuard, PoisonError};

/// Our mutexes guard counters, and caches that are checked before use, so a panic elsewhere need not spread.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
