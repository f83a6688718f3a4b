"""Count how the package is written: `python -m scripts.style [FOLDER]`."""

import ast
import statistics
import sys
from pathlib import Path


def assigns_several(node: ast.AST) -> bool:
    """`a, b = x, y`"""
    return isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Tuple) and isinstance(node.value, ast.Tuple)


def own_parameters(kind: ast.ClassDef) -> list[str]:
    """A dataclass's own fields, or the arguments of its `__init__`."""
    if any("dataclass" in ast.unparse(decorator) for decorator in kind.decorator_list):
        fields = [node for node in kind.body if isinstance(node, ast.AnnAssign)]
        unset = ("ClassVar", "init=False")
        return [ast.unparse(node.target) for node in fields if not any(word in ast.unparse(node) for word in unset)]
    makers = [node for node in kind.body if isinstance(node, ast.FunctionDef) and node.name == "__init__"]
    return [argument.arg for maker in makers for argument in maker.args.args[1:]]


def lists_parameters(kind: ast.ClassDef) -> bool:
    _, _, section = (ast.get_docstring(kind) or "").partition("Parameters")
    return all(name in section for name in own_parameters(kind))


def main(package: Path) -> None:
    texts = [path.read_text(encoding="utf-8") for path in sorted(package.rglob("*.py"))]
    lengths = [len(text.splitlines()) for text in texts]
    nodes = [node for text in texts for node in ast.walk(ast.parse(text))]
    classes = [node for node in nodes if isinstance(node, ast.ClassDef) and not node.name.startswith("_")]
    with_parameters = [kind for kind in classes if own_parameters(kind)]
    print(f"{len(texts)} files, {sum(lengths):,} lines; median {statistics.median(lengths):g}, longest {max(lengths)}")
    print(f"{sum(bool(ast.get_docstring(kind)) for kind in classes)} of {len(classes)} public classes have a docstring")
    print(f"{sum(map(lists_parameters, with_parameters))} of {len(with_parameters)} that take parameters list them")
    print(f"{1000 * sum(map(assigns_several, nodes)) / sum(lengths):.1f} in 1,000 lines are `a, b = x, y`")
    for kind in classes:
        if not ast.get_docstring(kind) or not lists_parameters(kind):
            print(f"  lacking: {kind.name}")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "railfuse")
