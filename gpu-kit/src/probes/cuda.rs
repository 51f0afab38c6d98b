//! The probes for an NVIDIA GPU.

use fatscope::{
    catalog::Release,
    inventory::{Sm, Suffix, Version},
    machine::Machine,
};
use itertools::Itertools;

use super::{in_both_orders, visibility};
use crate::{
    Code, Probe, Stock,
    recipe::{CudaImage, Twist},
};

/// Those of the stock's cubins, oldest first.
const TOOLKITS: [Version; 4] = [
    Version::new(11, 8),
    Version::new(12, 9),
    Version::new(13, 0),
    Version::new(13, 5),
];
/// PTX for it suits every GPU, and is outranked by any other.
const OLDEST_TARGET: Sm = Sm::plain(30);
const OLDEST_ISA: Version = Version::new(3, 1);
const FUTURE_ISA: Version = Version::new(99, 0);

const FORCE: [&str; 2] = ["CUDA_FORCE_PTX_JIT", "CUDA_FORCE_JIT"];
const DISABLE: [&str; 2] = ["CUDA_DISABLE_PTX_JIT", "CUDA_DISABLE_JIT"];

struct Maker<'a> {
    gpu: Sm,
    driver: &'static Release,
    stock: &'a Stock,
    probes: Vec<Probe>,
}

pub fn probes(gpu: Sm, machine: &Machine, stock: &Stock) -> Vec<Probe> {
    let driver = machine.driver_cuda.and_then(Release::at);
    let mut maker = Maker {
        gpu,
        driver: driver.unwrap_or(Release::newest()),
        stock,
        probes: visibility("CUDA_VISIBLE_DEVICES").collect(),
    };
    maker.each_target();
    maker.rank();
    maker.versions();
    maker.no_second_try();
    maker.headers();
    maker.other_entries();
    maker.switches();
    maker.probes
}

fn targets() -> impl Iterator<Item = Sm> {
    let names = Release::ALL.iter().flat_map(|release| release.targets);
    (names.filter_map(|name| name.parse().ok())).filter(|&target| target >= OLDEST_TARGET)
}

impl Maker<'_> {
    /// Of the newest toolkit that is not after the driver, or else the oldest that has the target.
    fn cubin(&self, target: Sm) -> CudaImage {
        let (older, newer): (Vec<_>, Vec<_>) =
            (TOOLKITS.into_iter()).partition(|&toolkit| toolkit <= self.driver.cuda);
        let mut cubins =
            (older.into_iter().rev().chain(newer)).map(|toolkit| CudaImage::cubin(target, toolkit));
        let found = cubins.find(|cubin| cubin.is_in(self.stock));
        found.unwrap_or(CudaImage::cubin(target, self.driver.cuda))
    }

    /// In the driver's ISA, or the first that has the target.
    fn ptx(&self, target: Sm) -> CudaImage {
        let first = Release::introducing(target).unwrap_or(self.driver);
        CudaImage::ptx(target, first.ptx_isa.max(self.driver.ptx_isa))
    }

    /// A probe for which the stock lacks an image is left out.
    fn fatbin(&self, rule: &str, images: Vec<CudaImage>) -> Option<Probe> {
        let is_in_stock = images.iter().all(|image| image.is_in(self.stock));
        is_in_stock.then(|| Probe::new(rule, Code::Fatbin(images)))
    }

    fn alone(&mut self, rule: &str, image: &CudaImage) {
        self.probes.extend(self.fatbin(rule, vec![image.clone()]));
    }

    fn pair(&mut self, rule: &str, first: &CudaImage, second: &CudaImage) {
        for images in in_both_orders(first, second).into_iter().dedup() {
            self.probes.extend(self.fatbin(rule, images));
        }
    }

    fn each_target(&mut self) {
        for target in targets() {
            let rules = match target.suffix {
                Suffix::Plain => ["cubin-fit", "ptx-fit"],
                Suffix::Family | Suffix::Exact => ["suffix-fit"; 2],
            };
            for (rule, image) in rules
                .into_iter()
                .zip([self.cubin(target), self.ptx(target)])
            {
                self.alone(rule, &image);
                if image.is_in(self.stock) {
                    self.probes
                        .push(Probe::new("bare-image", Code::Bare(image)));
                }
            }
        }
    }

    /// Every two images that could both fit.
    fn rank(&mut self) {
        let gpu = self.gpu;
        let near = targets().filter(|target| target.major() == gpu.major());
        let mut images = (near.filter(|target| target.number <= gpu.number))
            .flat_map(|target| [self.cubin(target), self.ptx(target)])
            .collect_vec();
        images.push(self.ptx(OLDEST_TARGET));
        for (index, first) in images.iter().enumerate() {
            for second in &images[index..] {
                self.pair("rank", first, second);
            }
        }
        let own = self.cubin(gpu);
        self.pair("rank", &own, &own.with(Twist::Demoted));
    }

    fn versions(&mut self) {
        let isas = Release::ALL.iter().map(|release| release.ptx_isa);
        for isa in isas
            .filter(|isa| isa.major >= 6)
            .dedup()
            .chain([FUTURE_ISA])
        {
            self.alone("ptx-isa", &CudaImage::ptx(self.gpu, isa));
        }
        for toolkit in TOOLKITS {
            self.alone("cubin-toolkit", &CudaImage::cubin(self.gpu, toolkit));
        }
        for codec in [Twist::Lz4, Twist::Zstd] {
            self.alone("codec", &self.cubin(self.gpu).with(codec));
            self.alone("codec", &self.ptx(self.gpu).with(codec));
        }
        self.alone("codec", &self.cubin(self.gpu).with(Twist::UnknownCodec));
    }

    /// An image that wins and may not load, beside one that would.
    fn no_second_try(&mut self) {
        let (own, spare) = (self.cubin(self.gpu), self.ptx(OLDEST_TARGET));
        for winner in [
            CudaImage::ptx(self.gpu, FUTURE_ISA),
            CudaImage::ptx(self.gpu, OLDEST_ISA),
            CudaImage::cubin(self.gpu, TOOLKITS[TOOLKITS.len() - 1]),
            own.with(Twist::Zeroed),
            own.with(Twist::Zstd),
        ] {
            self.pair("no-second-try", &winner, &spare);
        }
        let too_new = CudaImage::ptx(self.gpu, FUTURE_ISA);
        self.pair("no-second-try", &too_new, &own);
        self.pair("no-second-try", &too_new, &self.ptx(self.gpu));
    }

    /// Entries whose header and content differ.
    fn headers(&mut self) {
        let (gpu, isa) = (self.gpu, self.driver.ptx_isa);
        let mut images = vec![
            self.ptx(OLDEST_TARGET).with(Twist::Labelled(gpu)),
            self.ptx(gpu).with(Twist::LabelledIsa(FUTURE_ISA)),
            CudaImage::ptx(gpu, FUTURE_ISA).with(Twist::LabelledIsa(isa)),
        ];
        if let Some(newer) = targets().find(|target| target.major() > gpu.major()) {
            images.push(self.ptx(newer).with(Twist::Labelled(gpu)));
            images.push(self.ptx(gpu).with(Twist::Labelled(newer)));
        }
        for image in images {
            self.alone("ptx-header", &image);
        }
    }

    /// The rarer kinds of entry, alone and beside PTX that would load.
    fn other_entries(&mut self) {
        let (gpu, spare) = (self.gpu, self.ptx(OLDEST_TARGET));
        for (rule, image) in [
            (
                "concatenated",
                CudaImage::stock(&format!("concatenated-{gpu}")),
            ),
            ("tile-ir", CudaImage::stock(&format!("tile-{gpu}"))),
            ("lto-ir", CudaImage::stock(&format!("lto-{gpu}"))),
            ("obfuscated", CudaImage::stock("obfuscated")),
            ("relocatable-ptx", self.ptx(gpu).with(Twist::Relocatable)),
            ("unknown-kind", self.ptx(gpu).with(Twist::UnknownKind)),
        ] {
            self.alone(rule, &image);
            self.pair(rule, &image, &spare);
        }
        let relocatable = |image: CudaImage| image.with(Twist::Relocatable);
        self.alone(
            "relocatable-ptx",
            &relocatable(CudaImage::ptx(gpu, FUTURE_ISA)),
        );
        self.pair(
            "relocatable-ptx",
            &relocatable(self.ptx(gpu)),
            &relocatable(spare),
        );
    }

    fn switches(&mut self) {
        let (cubin, ptx) = (self.cubin(self.gpu), self.ptx(self.gpu));
        let mut codes = vec![
            Code::Fatbin(vec![ptx.clone()]),
            Code::Fatbin(vec![ptx.with(Twist::Relocatable)]),
            Code::Bare(ptx.clone()),
        ];
        if cubin.is_in(self.stock) {
            codes.push(Code::Fatbin(vec![cubin.clone(), ptx]));
            codes.push(Code::Fatbin(vec![cubin.clone()]));
            codes.push(Code::Bare(cubin));
        }
        let mut settings = vec![vec![(FORCE[0], "1"), (DISABLE[0], "1")]];
        for [newer, older] in [FORCE, DISABLE] {
            settings.extend(["1", "0", "2", "true", " 01x"].map(|value| vec![(newer, value)]));
            settings.push(vec![(older, "1")]);
            settings.push(vec![(newer, "0"), (older, "1")]);
        }
        for (variables, code) in settings.iter().cartesian_product(codes) {
            let plain = Probe::new("jit-switches", code);
            let probe =
                (variables.iter()).fold(plain, |probe, (name, value)| probe.with(name, value));
            self.probes.push(probe);
        }
        for variable in [FORCE[0], DISABLE[0]] {
            let program = Code::File("program/ptx-in-all".to_owned(), LINKED_UNIT);
            self.probes
                .push(Probe::new("relink", program).with(variable, "1"));
        }
    }
}

/// In the stock's programs it follows its two inputs.
const LINKED_UNIT: usize = 2;
