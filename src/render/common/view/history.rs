//! What a camera carries from frame to frame.

use std::any::Any;

/// One value of each type that a pass has asked for. It goes with its camera.
#[derive(Default)]
pub(crate) struct ViewHistory(Vec<Box<dyn Any + Send + Sync>>);

impl ViewHistory {
    /// The default at first.
    pub(crate) fn get<T: Any + Send + Sync + Default>(&mut self) -> &mut T {
        let place = self.0.iter().position(|it| it.is::<T>()).unwrap_or_else(|| {
            self.0.push(Box::new(T::default()));
            self.0.len() - 1
        });
        self.0[place].downcast_mut().expect("it was found by its type")
    }

    /// For a pass that is switched off.
    pub(crate) fn forget<T: Any>(&mut self) {
        self.0.retain(|it| !it.is::<T>());
    }
}
