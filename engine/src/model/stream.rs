//! Hands a renderer the assets of new models, about so many bytes a frame.

use super::data::Upload;
use super::instance::ModelInstances;
use crate::ecs::{Scene, Update};

/// However small the budget, a texture advances by this much.
const LEAST_PART: usize = 64 << 10;
/// A model is placed in the frame of its last uploads only if they take at most one part in so many of the budget.
const SHARE_BESIDE_PLACING: usize = 8;

/// What the update that is under way has handed out.
#[derive(Default)]
pub(super) struct Stream {
    spent: usize,
    uploads: Vec<Upload>,
    /// Whether a renderer takes those.
    is_taken: bool,
}

impl Scene {
    /// As [`update`](Self::update), except that a model waits until its meshes and textures have been returned from
    /// here, at about `bytes` a call. A renderer uploads them meanwhile, so the model appears whole and no frame takes
    /// it all.
    #[doc(hidden)]
    pub fn update_within(&mut self, bytes: usize) -> Vec<Upload> {
        let time = *self.time();
        self.features.get_mut::<ModelInstances>().stream.is_taken = true;
        self.update_to(Some(time), bytes);
        std::mem::take(&mut self.features.get_mut::<ModelInstances>().stream).uploads
    }
}

/// Once models have been placed.
pub(super) fn end(scene: &mut Scene) {
    let stream = &mut scene.features.get_mut::<ModelInstances>().stream;
    (!stream.is_taken).then(|| *stream = Stream::default());
}

/// How many of a file's uploads have been handed out, and how many bytes of the next.
#[derive(Default)]
pub(crate) struct Progress {
    whole: usize,
    sent: usize,
}

impl Stream {
    /// True once the model may be placed.
    pub(crate) fn advance(
        &mut self,
        update: &Update,
        uploads: &[Upload],
        Progress { whole, sent }: &mut Progress,
    ) -> bool {
        if self.spent >= update.upload_budget {
            return *whole >= uploads.len();
        }
        let before = self.spent;
        while let Some(upload) = uploads.get(*whole).filter(|_| self.spent < update.upload_budget) {
            let (left, most) =
                (upload.bytes().saturating_sub(*sent), (update.upload_budget - self.spent).max(LEAST_PART));
            self.spent = self.spent.saturating_add(left);
            if let Upload::Texture(texture) = upload
                && left > most
            {
                *sent += most;
                self.uploads.push(Upload::Part(texture.clone(), *sent));
            } else {
                self.uploads.push(upload.clone());
                (*whole, *sent) = (*whole + 1, 0);
            }
        }
        let mut room = [0usize; 2];
        for upload in uploads.iter().skip(*whole) {
            if let Upload::Mesh(mesh) = upload {
                let sum = &mut room[usize::from(mesh.read().is_paged())];
                *sum = sum.saturating_add(upload.bytes());
            }
        }
        self.uploads.extend((room != [0; 2]).then_some(Upload::Room(room)));
        *whole >= uploads.len() && self.spent - before <= update.upload_budget / SHARE_BESIDE_PLACING
    }
}
