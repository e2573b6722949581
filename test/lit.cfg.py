"""lit's configuration: the substitutions and features that every test may use."""

import os
import shutil
import sys

import lit.formats

config = globals()["config"]
config.name = "PolyUFC"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".c", ".cpp", ".f90", ".ll", ".mlir", ".test"]
config.excludes = ["Inputs", "unit", "fuzz"]
config.test_source_root = os.path.join(config.source_dir, "test")
config.test_exec_root = os.path.join(config.build_dir, "test")

lib = os.path.join(config.build_dir, "lib")
plugin = os.path.join(lib, "libPollyUFC.so")
path = [os.path.join(config.build_dir, "bin"), config.llvm_tools_dir, os.environ["PATH"]]
config.environment["PATH"] = os.pathsep.join(path)
# No test may reach this machine's own limits, governor or calibrated profile.
nowhere = os.path.join(config.test_exec_root, "nowhere")
config.environment["POLLYUFC_SYSFS_ROOT"] = nowhere
config.environment["POLLYUFC_STATE_DIR"] = os.path.join(nowhere, "state")
config.environment["XDG_CONFIG_HOME"] = nowhere

include = f"-I{config.source_dir}/runtime/include"
sanitize = f"-fsanitize={config.sanitizer}" if config.sanitizer else ""
config.substitutions += [
    ("%plugin", plugin),
    ("%ufc_clang", f"clang -fpass-plugin={plugin}"),
    ("%ufc_opt", f"opt -load-pass-plugin={plugin}"),
    ("%link_runtime", f"-L{lib} -Wl,-rpath,{lib} -lPollyUFCRuntime -lm"),
    ("%host_cc", f"{config.c_compiler} {sanitize} {include}"),
    ("%polybench", os.path.join(config.source_dir, "polybench")),
    ("%source", config.source_dir),
    ("%build", config.build_dir),
    ("%python", sys.executable),
]

if config.has_plugin:
    config.available_features.add("plugin")
if config.sanitizer:
    config.available_features.add("sanitizer")
for tool in ["flang", "mlir-opt", "ld.lld", "valgrind", "chromium", "mpirun", "ccache", "dpkg-deb"]:
    if shutil.which(tool, path=config.environment["PATH"]):
        config.available_features.add(tool)
