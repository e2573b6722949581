"""Runs irregular loops with the runtime, which samples their data, and under a cache simulator."""

import json

from toolchain import HERE, Failure, read_dram_bytes, run, write_profile

LOOPS = ("banded", "wide-band", "scattered", "ragged", "mesh", "mesh-scatter", "helper",
         "long-rows", "short-rows", "few-bins", "many-bins", "picked-rows", "guarded")
KERNELS = HERE / "Inputs/irregular_kernels.c"


class IrregularLoops:
    def __init__(self, tools):
        self.folder = tools.folder
        library = tools.build / "lib"
        data = self.folder / "data.o"
        profile = self.folder / "profile.ini"
        write_profile(profile, "16K", "256K")
        run([tools.clang, "-O2", "-c", HERE / "Inputs/irregular_data.c", "-o", data])
        run([tools.clang, "-O1", KERNELS, data, "-o", self.folder / "plain"])
        run([tools.clang, "-O3", f"-fpass-plugin={library}/libPollyUFC.so",
             "-mllvm", f"-pollyufc-machine={profile}", "-mllvm", "-pollyufc-learn=false",
             KERNELS, data, f"-L{library}", f"-Wl,-rpath,{library}", "-lPollyUFCRuntime",
             "-o", self.folder / "modelled"])

    def predict(self, loop):
        trace = self.folder / f"{loop}.json"
        run(["env", "POLLYUFC_BACKEND=simulate", f"POLLYUFC_STATE_DIR={self.folder}",
             f"POLLYUFC_TRACE={trace}", self.folder / "modelled", loop])
        events = json.loads(trace.read_text())["traceEvents"] if trace.exists() else []
        regions = [event["args"] for event in events if event.get("cat") == "region"]
        if not regions:
            raise Failure("no region ran")
        return sum(region["dram_bytes"] for region in regions)

    def simulate(self, loop):
        """Callgrind has cachegrind's simulator, and counts write-backs too."""
        output = self.folder / "counts"
        run(["valgrind", "--tool=callgrind", "--instr-atstart=no", "--simulate-wb=yes",
             "--I1=32768,8,64", "--D1=16384,8,64", "--LL=262144,16,64",
             f"--callgrind-out-file={output}", self.folder / "plain", loop])
        return read_dram_bytes(output)
