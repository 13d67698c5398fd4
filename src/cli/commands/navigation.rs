//! `scoria bake navigation`.

use scoria::EntityError;
use scoria::prelude::*;

use crate::Result;
use crate::args::bake::NavigationBake;
use crate::setup::saved;

pub(super) fn bake(it: &NavigationBake) -> Result {
    let (mut app, fail) = (saved::open(&it.file)?, |why: String| Err(format!("{}: {why}", it.file.display()).into()));
    let mut errors = app.events::<EntityError>().reader();
    app.settle();
    if let Some(why) = app.load_status().failures.first() {
        return fail(why.to_string());
    }
    if <&Collider>::query().iter(&app.world).next().is_none() {
        let drawn = component::<Model>() | component::<Prefab>() | component::<MeshInstance>() | component::<Terrain>();
        let has_own = |&&entity: &&Entity| {
            app.hierarchy()
                .ancestors(entity)
                .all(|it| app.get::<Model>(it).is_none() && app.get::<Prefab>(it).is_none())
        };
        let solid: Vec<Entity> = Entity::query().filter(drawn).iter(&app.world).filter(has_own).copied().collect();
        solid.into_iter().for_each(|it| _ = app.add_component(it, Collider::triangles()));
    }
    if <&NavSurface>::query().iter(&app.world).next().is_none() {
        app.spawn((Name::new("navigation"), NavSurface::default()));
    }
    let mut surfaces = Vec::new();
    for (&entity, surface) in <(Entity, &mut NavSurface)>::query().iter_mut(&mut app.world) {
        (surface.radius, surface.height) = (it.radius.unwrap_or(surface.radius), it.height.unwrap_or(surface.height));
        surfaces.push(entity);
    }
    let polygons = Navigation::bake(&mut app).mesh().map_or(0, |it| it.polygons().count());
    match errors.read().find(|it| surfaces.contains(&it.entity)) {
        Some(why) => fail(why.message),
        None if polygons == 0 => fail("there is nowhere to walk".into()),
        None => Ok(app.save(std::path::absolute(&it.output)?)?),
    }
}
