mod device;
mod export;
mod model;
mod properties;
