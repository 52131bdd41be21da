//! A thread-safe function that may be called even while its environment is torn down.

use std::sync::{Arc, PoisonError, RwLock};

use napi::bindgen_prelude::Function;
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi::{Env, Result, Status, check_status, sys};

type WeakFunction = ThreadsafeFunction<(), (), (), Status, false, true>;

/// Holds `None` from the moment the environment starts to shut down.
pub struct Waker(RwLock<Option<WeakFunction>>);

impl Waker {
    pub fn new(env: &Env, wake: &Function<(), ()>) -> Result<Arc<Self>> {
        // Creating the function also pins this library in memory, before any thread starts.
        let function = wake.build_threadsafe_function().weak::<true>().build()?;
        let waker = Arc::new(Self(RwLock::new(Some(function))));
        // Hooks run newest first, so this one runs before Node's, which frees the function.
        env.add_env_cleanup_hook(Arc::clone(&waker), |waker| {
            waker.0.write().unwrap_or_else(PoisonError::into_inner).take();
        })?;
        Ok(waker)
    }

    pub fn wake(&self) {
        self.with(|function| function.call((), ThreadsafeFunctionCallMode::NonBlocking));
    }

    pub fn keep_alive(&self, env: &Env, alive: bool) -> Result<()> {
        let set = if alive {
            sys::napi_ref_threadsafe_function
        } else {
            sys::napi_unref_threadsafe_function
        };
        // SAFETY: `with` holds the lock, so the function has not been released. An `Env` exists
        // only on its own thread, which is the one these two calls must come from. (The safe
        // wrappers need `&mut`, which would make the event loop wait for a pool thread's wake-up.)
        let status = self.with(|function| unsafe { set(env.raw(), function.raw()) });
        check_status!(status.unwrap_or(sys::Status::napi_ok))
    }

    fn with<T>(&self, action: impl FnOnce(&WeakFunction) -> T) -> Option<T> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).as_ref().map(action)
    }
}
