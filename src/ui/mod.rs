#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub enum Renderer {
    Wgpu,
}
pub struct Start {
    pub paths: Vec<std::path::PathBuf>,
    pub machine: Option<crate::machine::Machine>,
    pub renderer: Option<Renderer>,
}
pub fn run(_: Start) -> Result<(), String> {
    Err("the window is not built yet".into())
}
