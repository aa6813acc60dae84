//! This process as one of MPI's ranks. Only `world` knows MPI and the `mpi` feature.

#[cfg_attr(not(feature = "mpi"), path = "absent.rs")]
mod world;

use std::sync::{Arc, OnceLock};

use wavetile::Ranks;

pub use self::world::World;

static WORLD: OnceLock<Arc<World>> = OnceLock::new();

/// Starts MPI. The same thread must end it.
pub fn join() -> Result<(), &'static str> {
    World::join().map(|world| drop(WORLD.set(Arc::new(world))))
}

pub fn world() -> Option<&'static Arc<World>> {
    WORLD.get()
}

/// Whether this is any rank but 0, and so writes nothing.
pub fn is_follower() -> bool {
    world().is_some_and(|world| world.place().0 > 0)
}
