//! Each frame, gives the loudest sources a voice in the mixer, and keeps the time of the others.

use rustc_hash::FxHashMap;
use scoria_engine::legion::{Entity, IntoQuery};
use scoria_engine::{Handle, LoadState, Scene, Time, UpdatePhase};

use crate::audio::Audio;
use crate::components::{AudioBus, AudioSource, SoundFinished};
use crate::hearing::{Listener, Track};
use crate::mixer::{Mixer, Playing, Target};
use crate::sound::Sound;

/// An amplitude that nobody hears: -100 dB.
const SILENT: f32 = 1e-5;
/// How much louder a source must be to take another's voice.
const HYSTERESIS: f32 = 1.25;

/// One source, as the last frame left it.
struct Channel {
    sound: (Handle<Sound>, u64),
    bus: String,
    /// Its `time` and its `starts`. If either differs now, the game has moved it.
    position: (f64, u32),
    fade: f32,
    /// The seconds that it has played since the game started it, for its fade.
    age: f32,
    track: Track,
    voice: Option<Playing>,
    target: Target,
    loudness: f32,
    frame: u64,
    fault: Option<&'static str>,
}

#[derive(Default)]
struct Playback {
    /// None until there is something to play, and somewhere for it to go.
    mixer: Option<Mixer>,
    channels: FxHashMap<Entity, Channel>,
    bus_faults: FxHashMap<Entity, &'static str>,
    listener: Listener,
    frame: u64,
}

pub(crate) fn add(scene: &mut Scene) {
    scene.add_state(Playback::default());
    scene.add_update_step(UpdatePhase::Cleared, |scene| {
        scene.with_state(|playback: &mut Playback, _| playback.channels.drain().for_each(|it| it.1.end()));
    });
    scene.add_update_step(UpdatePhase::FrameEnd, |scene| {
        if scene.may_have::<AudioSource>() || scene.resources.get::<Audio>().is_some_and(|it| it.capture.is_some()) {
            let is_heard = scene.resources.get::<Audio>().is_some_and(|it| it.wants_device || it.capture.is_some());
            is_heard.then(|| scene.animate());
            let mut audio = scene.resources.remove::<Audio>().unwrap_or_default();
            scene.with_state(|playback: &mut Playback, scene| playback.run(scene, &mut audio));
            scene.resources.insert(audio);
        }
    });
}

impl Playback {
    fn run(&mut self, scene: &mut Scene, audio: &mut Audio) {
        let time = *scene.time();
        let buses = self.buses(scene);
        if audio.wants_device || audio.capture.is_some() {
            self.mixer.get_or_insert_with(Mixer::new);
        }
        let is_heard = self.mixer.as_mut().is_some_and(|it| it.follow(audio, &buses, time.delta));
        self.frame += 1;
        self.listener.follow(scene, time.delta, audio.speed_of_sound);

        let mut audible: Vec<(Entity, &AudioSource, f32)> = Vec::new();
        let mut sources = <(Entity, &AudioSource)>::query();
        for (&entity, source) in sources.iter(&scene.world) {
            let channel = self.channels.entry(entity).or_insert_with(|| Channel::new(source));
            let fault = source.fault();
            if let (None, Some((field, value))) = (std::mem::replace(&mut channel.fault, fault.map(|it| it.0)), fault) {
                scene.report_error(entity, &format!("its AudioSource is silent: its {field} is {value}"));
            }
            channel.frame = self.frame;
            channel.track.follow(scene.hierarchy().world_transform(entity), time.delta, audio.speed_of_sound);
            channel.follow(source, &self.listener, &time);
            channel.loudness *= buses.get(&source.bus).map_or(1.0, |it| it.volume);
            if is_heard && channel.loudness > SILENT {
                audible.push((
                    entity,
                    source,
                    channel.loudness * if channel.voice.is_some() { HYSTERESIS } else { 1.0 },
                ));
            } else {
                channel.voice = None;
            }
        }
        self.channels.extract_if(|_, it| it.frame != self.frame).for_each(|it| it.1.end());
        audible.sort_by(|a, b| b.2.total_cmp(&a.2));
        audio.voices = 0;
        for (rank, (entity, source, _)) in audible.into_iter().enumerate() {
            let (Some(channel), Some(mixer)) = (self.channels.get_mut(&entity), &mut self.mixer) else { continue };
            match &channel.voice {
                _ if rank >= audio.max_voices => channel.voice = None,
                Some(voice) => voice.steer(channel.target),
                None => channel.voice = mixer.play(source, channel.position.0, channel.target, channel.age),
            }
            audio.voices += usize::from(channel.voice.is_some());
        }
        if let (Some(mixer), Some(capture)) = (&mut self.mixer, &mut audio.capture) {
            capture.record(time.delta, |samples| mixer.render(samples));
        }
        self.keep_time(scene, &time);
    }

    /// By name. One that cannot be used counts as absent.
    fn buses(&mut self, scene: &Scene) -> FxHashMap<String, AudioBus> {
        let (mut usable, told) = (FxHashMap::default(), std::mem::take(&mut self.bus_faults));
        for (&entity, bus) in <(Entity, &AudioBus)>::query().iter(&scene.world) {
            match bus.fault() {
                None => _ = usable.entry(bus.name.clone()).or_insert_with(|| bus.clone()),
                Some((field, value)) => {
                    (!told.contains_key(&entity)).then(|| {
                        scene.report_error(entity, &format!("its AudioBus is left out: its {field} is {value}"))
                    });
                    self.bus_faults.insert(entity, field);
                }
            }
        }
        usable
    }

    fn keep_time(&mut self, scene: &mut Scene, time: &Time) {
        let mut finished = Vec::new();
        for (&entity, source) in <(Entity, &mut AudioSource)>::query().iter_mut(&mut scene.world) {
            if self.channels.get_mut(&entity).is_some_and(|it| it.advance(source, time)) {
                finished.push((entity, source.despawns));
            }
        }
        for (entity, despawns) in finished {
            scene.events().send(SoundFinished { entity });
            despawns.then(|| scene.despawn(entity));
        }
    }
}

impl Channel {
    fn new(source: &AudioSource) -> Self {
        let (fade, age, track, voice, target, loudness, frame, fault) = Default::default();
        let (sound, position) = ((source.sound.clone(), source.sound.revision()), (source.time, source.starts));
        Self { sound, bus: source.bus.clone(), position, fade, age, track, voice, target, loudness, frame, fault }
    }

    fn end(self) {
        self.voice.into_iter().for_each(|it| it.fade_out(self.fade));
    }

    fn runs(&self, source: &AudioSource, time: &Time) -> bool {
        let is_loading = matches!(source.sound.state(), LoadState::Loading(_));
        source.is_playing && (source.plays_in_pause || !time.paused) && self.fault.is_none() && !is_loading
    }

    /// Takes what the game has changed, and works out how it sounds.
    fn follow(&mut self, source: &AudioSource, listener: &Listener, time: &Time) {
        self.fade = if self.fault.is_none() { source.fade } else { 0.0 };
        let (is_other, is_moved) = (source.sound != self.sound.0, (source.time, source.starts) != self.position);
        if is_other || is_moved || !source.is_playing {
            self.voice.take().into_iter().for_each(|it| it.fade_out(self.fade));
            (self.position, self.age) = ((if is_other && !is_moved { 0.0 } else { source.time }, source.starts), 0.0);
        }
        let revision = source.sound.revision();
        if is_other || revision != self.sound.1 || source.bus != self.bus {
            (self.voice, self.sound, self.bus) = (None, (source.sound.clone(), revision), source.bus.clone());
        }
        self.loudness = 0.0;
        if self.runs(source, time) {
            let (gains, shift) = listener.hear(source, &self.track);
            let speed = (source.speed * shift).clamp(1.0 / 64.0, 64.0);
            self.target = Target {
                gains: gains.map(|it| it.min(1e3)),
                speed,
                is_looping: source.is_looping,
                is_mono: source.is_spatial && self.track.is_placed,
                glide: time.delta,
            };
            self.loudness = gains[0].hypot(gains[1]) * source.sound.read().level;
        }
    }

    /// Writes how far it has come. True if that is its end.
    fn advance(&mut self, source: &mut AudioSource, time: &Time) -> bool {
        let (mut at, mut has_ended) = (self.position.0, false);
        if self.runs(source, time) {
            let length = source.sound.read().seconds();
            let unheard = at + f64::from(time.delta * self.target.speed);
            (at, has_ended) = match &self.voice {
                Some(voice) => voice.progress(),
                None if source.is_looping && length > 0.0 => (unheard % length, false),
                None => (unheard, unheard >= length),
            };
            self.age += time.delta;
        }
        if has_ended {
            (at, source.is_playing, self.voice) = (0.0, false, None);
        }
        (source.time, self.position.0) = (at, at);
        has_ended
    }
}
