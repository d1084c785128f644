import torch
from hypothesis import given
from hypothesis import strategies as st

from skillstack.runs.store.tensor_files import load_tree, save_tree

TENSORS = st.lists(st.integers(-9, 9), max_size=3).map(torch.tensor)
TREES = st.recursive(
    st.integers() | st.text(max_size=3) | TENSORS,
    lambda children: st.dictionaries(st.text("a/.é", max_size=3), children, max_size=3),
)


def plain(node):
    if isinstance(node, dict):
        return {key: plain(child) for key, child in node.items()}
    return (node.dtype, node.tolist()) if isinstance(node, torch.Tensor) else node


@given(TREES)
def test_a_tree_comes_back_as_it_was(tmp_path_factory, branch):
    tree = {"a": {"b": torch.ones(1)}, "a/b": torch.zeros(1), "branch": branch}
    stem = tmp_path_factory.mktemp("tree") / "state"
    save_tree(tree, stem)
    assert plain(load_tree(stem)) == plain(tree)


def test_whoever_may_read_the_folder_may_read_its_tensors(tmp_path):
    tmp_path.chmod(0o750)
    save_tree({"a": torch.ones(1)}, tmp_path / "state")
    assert (tmp_path / "state.safetensors").stat().st_mode & 0o777 == 0o640
