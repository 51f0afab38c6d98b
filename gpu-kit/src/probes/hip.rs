//! The probes for an AMD GPU.

use fatscope::{catalog::AmdArch, inventory::Gfx, verdict::override_value};

use super::{in_both_orders, visibility};
use crate::{Code, Probe, Stock, recipe::HipImage};

const OVERRIDE: &str = "HSA_OVERRIDE_GFX_VERSION";

pub fn probes(gpu: &Gfx, stock: &Stock) -> Vec<Probe> {
    let known = AmdArch::find(&gpu.processor);
    let own = code_for(&gpu.processor);
    let generic = known.and_then(|arch| arch.generic).map(code_for);
    let bundle = |rule, images: &[&HipImage]| {
        Probe::new(
            rule,
            Code::Bundle(images.iter().copied().cloned().collect()),
        )
    };

    let mut probes = Vec::new();
    for arch in AmdArch::ALL {
        let rule = if is_generic(arch.name) {
            "fallbacks"
        } else {
            "processor"
        };
        probes.push(bundle(rule, &[&code_for(arch.name)]));
    }
    for (feature, variable) in [("xnack", "HSA_XNACK"), ("sramecc", "HSA_ENABLE_SRAMECC")] {
        for sign in ['+', '-'] {
            let image = code_for(&format!("{}:{feature}{sign}", gpu.processor));
            let probe = bundle("features", &[&image]);
            probes.extend(["0", "1"].map(|value| probe.clone().with(variable, value)));
            probes.push(probe);
        }
    }

    probes.push(bundle("fallbacks", &[&HipImage::Spirv]));
    let mut pairs = vec![(&own, &HipImage::Spirv)];
    pairs.extend(
        generic
            .iter()
            .flat_map(|generic| [(&own, generic), (generic, &HipImage::Spirv)]),
    );
    for images in pairs.into_iter().flat_map(|(a, b)| in_both_orders(a, b)) {
        probes.push(Probe::new("fallbacks", Code::Bundle(images)));
    }
    for images in [&[&own][..], &[&own, &HipImage::Spirv]] {
        probes.push(bundle("force-spirv", images).with("HIP_FORCE_SPIRV_CODEOBJECT", "1"));
    }

    for version in 4..=6 {
        let image = HipImage::CodeObject(gpu.processor.clone(), version);
        probes.push(bundle("code-object-version", &[&image]));
    }
    for (version, image) in itertools::iproduct!(1..=3, [&own].into_iter().chain(&generic)) {
        let code = Code::CompressedBundle(version, vec![image.clone()]);
        probes.push(Probe::new("compressed-bundle", code));
    }

    // The runtime runs kernels of its own, which could hang a GPU that lacks their instructions.
    let safe_siblings =
        (AmdArch::ALL.iter()).filter(|other| known.is_some_and(|arch| arch.can_pass_as(other)));
    for sibling in safe_siblings
        .filter(|other| other.name != gpu.processor)
        .take(1)
    {
        let value = override_value(sibling.name).unwrap_or_default();
        for image in [&own, &code_for(sibling.name)] {
            probes.push(bundle("override", &[image]).with(OVERRIDE, &value));
        }
    }
    probes.push(Probe::new("override", Code::Nothing).with(OVERRIDE, "99.0.0"));
    for variable in [
        "HIP_VISIBLE_DEVICES",
        "CUDA_VISIBLE_DEVICES",
        "ROCR_VISIBLE_DEVICES",
    ] {
        probes.extend(visibility(variable));
    }

    probes.retain(|probe| match &probe.code {
        Code::Bundle(images) | Code::CompressedBundle(_, images) => {
            images.iter().all(|image| image.is_in(stock))
        }
        _ => true,
    });
    probes
}

/// In the oldest code object version that can have the target.
fn code_for(target: &str) -> HipImage {
    HipImage::CodeObject(target.to_owned(), if is_generic(target) { 6 } else { 4 })
}

fn is_generic(target: &str) -> bool {
    target.ends_with("-generic")
}
