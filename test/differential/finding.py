"""Saves a finding as one file, which is the function's source, the driver's, and a script."""

import shlex

import compare

# What shows a finding that the driver's output does not.
REMARKS = {"frame": " -Rpass-analysis=prologepilog", "polly-failed": " -Rpass=pollyufc"}
TEMPLATE = """\
#if 0
# {kind}: seed {seed}, function {name}. Run this file with sh.
{detail}
# Forms: {forms}
BUILD=${{BUILD:-{build}}} T=$(mktemp -d)
export {environment}
{clang} {driver_flags} -DDRIVER -x c -c "$0" -o $T/driver.o
build() {{ {compiler} {flags} "$0" $T/driver.o "$@" \\
  {link}; }}
build -o $T/stock{remarks}
build -o $T/plugin{remarks} {plugin}
for side in stock plugin; do echo $side; $T/$side <<END; done
{calls}END
rm -r $T; exit
#elif !defined DRIVER
{source}#else
{driver}#endif
"""


def save(finding, batch, tools, folder):
    case = finding.case
    path = folder / f"{finding.kind}-{batch.seed}-{case.name}{batch.language.SUFFIX}"
    folder.mkdir(parents=True, exist_ok=True)
    # The preprocessor still looks for comments and line splices in what it skips.
    detail = finding.detail.replace("/*", "/ *").replace("\\", "/").splitlines()[:8]
    path.write_text(TEMPLATE.format(
        kind=finding.kind, seed=batch.seed, name=case.name, forms=" ".join(sorted(case.forms)),
        detail="\n".join(f"# > {line[:200]}" for line in detail), build=shlex.quote(tools.build),
        environment=" ".join(map("=".join, compare.ENVIRONMENT.items())),
        clang=tools.llvm / "clang", driver_flags=" ".join(compare.DRIVER_FLAGS),
        compiler=tools.compiler(batch), flags=" ".join(batch.flags + ["-J$T"] * batch.is_fortran),
        link=" ".join(compare.link_flags(batch, "$BUILD")),
        remarks=REMARKS.get(finding.kind, ""),
        plugin=" ".join(compare.plugin_flags(batch, "$BUILD")),
        calls="".join(f"{call}\n" for call in finding.calls[:3]), source=batch.source([case]),
        driver=compare.DRIVER.read_text()))
    return path
