<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-cuda-fatbin">
    <comment>CUDA fat binary</comment>
    <glob pattern="*.fatbin"/>
    <magic><match type="little32" offset="0" value="0xBA55ED50"/></magic>
  </mime-type>
  <!-- These two are ELF files, told from others by their machine number. -->
  <mime-type type="application/x-cuda-cubin">
    <comment>CUDA binary</comment>
    <glob pattern="*.cubin"/>
    <magic priority="60">
      <match type="string" offset="0" value="\177ELF"><match type="little16" offset="18" value="190"/></match>
    </magic>
  </mime-type>
  <mime-type type="application/x-amdgpu-code-object">
    <comment>AMD GPU code object</comment>
    <glob pattern="*.hsaco"/>
    <magic priority="60">
      <match type="string" offset="0" value="\177ELF"><match type="little16" offset="18" value="224"/></match>
    </magic>
  </mime-type>
  <mime-type type="text/x-cuda-ptx">
    <comment>PTX assembly</comment>
    <sub-class-of type="text/plain"/>
    <glob pattern="*.ptx"/>
  </mime-type>
  <mime-type type="application/x-spirv">
    <comment>SPIR-V module</comment>
    <glob pattern="*.spv"/>
    <magic><match type="little32" offset="0" value="0x07230203"/></magic>
  </mime-type>
</mime-info>
