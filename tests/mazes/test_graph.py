import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillstack.levels.learners.routes.journey import Journey, ahead, next_waypoint
from skillstack.world_models.place_graph import PlaceGraph


def walked(*lines):
    """Each line is a list of cells, whose centres are visited in turn."""
    graph = PlaceGraph(len(lines[0][0]))
    graph.cell[()] = 1
    for line in lines:
        graph.add_moves(np.array(line[:-1]) + 0.5, np.array(line[1:]) + 0.5)
    return graph


def node(graph, *cell):
    return graph.cells.tolist().index(list(cell))


def route(graph, start, end, cautious=False):
    nodes = graph.routes(node(graph, *start), cautious).to(node(graph, *end))
    return graph.cells[nodes].tolist()


U_TURN = [[0, 0], [0, 1], [0, 2], [0, 3], [1, 3], [1, 2], [1, 1], [1, 0]]


def test_an_edge_costs_its_length_over_its_chance_and_more_beside_the_unknown():
    graph = walked([[0], [1], [2]])
    graph.add_failures([(node(graph, 0), node(graph, 1))])
    costs = graph.routes(node(graph, 0), cautious=False).costs
    # One crossing and one failure give 1 / (2 / 3). Cell 2 has one unvisited neighbour.
    assert [costs[node(graph, x)] for x in (1, 2, 3)] == pytest.approx([1.5, 3, 4])


def test_an_edge_is_open_until_it_has_failed_twice():
    graph = walked(U_TURN)
    assert route(graph, (0, 0), (1, 0)) == [[1, 0]]
    across = [(node(graph, 0, y), node(graph, 1, to)) for y in (0, 1, 2) for to in (0, 1, 2)]
    graph.add_failures(2 * across)
    assert any(y == 3 for _, y in route(graph, (0, 0), (1, 0)))
    assert route(graph, (1, 0), (0, 0)) == [[0, 0]]


def test_a_cautious_route_does_not_try_a_thin_wall():
    assert any(y == 3 for _, y in route(walked(U_TURN), (0, 0), (1, 0), cautious=True))


def test_the_middle_of_a_node_lies_away_from_a_corner_and_from_closed_edges():
    graph = walked([[0, 0], [1, 0], [1, 1], [1, 2], [0, 2]], [[1, 0], [2, 0], [2, 1], [2, 2]])
    graph.place_sums = (graph.cells + 0.5) * graph.visits[:, None]
    inside = node(graph, 1, 1)  # of its eight neighbours, (0, 1) is a wall
    assert graph.middles([inside])[0] == pytest.approx([1.5 + 1 / 8, 1.5])
    graph.add_failures(2 * [(inside, node(graph, 0, 0))])
    assert graph.middles([inside])[0] == pytest.approx([1.5 + 2 / 7, 1.5 + 1 / 7])
    assert graph.middles([]).shape == (0, 2)


def test_a_middle_leans_to_the_cells_with_more_clearance_and_ignores_where_their_visits_lie():
    graph = walked([[0], [1], [2]])
    graph.place_sums = (graph.cells + 0.9) * graph.visits[:, None]
    assert graph.clearances()[[node(graph, x) for x in range(3)]].tolist() == [1, 2, 1]
    # Cell 0 is beside a wall, and counts by its visits. Cell 1 counts by its centre.
    expected = (0.9 * np.exp(2) + 1.5 * np.exp(4)) / (np.exp(2) + np.exp(4))
    assert graph.middles([node(graph, 0)]).item() == pytest.approx(expected)
    graph.add_moves(np.array([[2.5]]), np.array([[4.5]]))
    assert graph.clearances()[node(graph, 2)] == 3


@given(st.lists(st.tuples(st.floats(-4, 4), st.floats(-4, 4)), min_size=2, max_size=8))
def test_any_walk_can_be_retraced_and_is_restored_whole(points):
    graph, restored = walked(points), PlaceGraph(2)
    restored.load_state_dict(graph.state_dict())
    for each in (graph, restored):
        each.add_moves(np.array(points[-1:]) + 0.5, np.array([[5.0, 5.0]]))
    costs, again = (x.routes(0, cautious=True).costs for x in (graph, restored))
    assert np.isfinite(costs).all() and np.array_equal(costs, again)


def test_the_target_is_the_nearest_frontier_that_has_not_failed():
    graph, journey, random = walked([[0], [1], [2], [3]]), Journey.new(1), np.random.default_rng(0)
    for expected in (-1, 4):
        journey.choose_target(graph, graph.routes(node(graph, 0), cautious=False), random)
        assert journey.target == node(graph, expected)
        graph.add_failures([(node(graph, 0), node(graph, -1))])


def test_an_agent_that_cannot_move_blames_one_edge_only():
    journey, random = Journey.new(2), np.random.default_rng(0)
    places = np.array([[0, 0], [0.1, 0], [0.2, 0], [2, 0]])
    assert [journey.give_up(x, 1, random) for x in places] == [True, False, False, True]


def test_a_route_goes_wide_of_a_snag():
    rows = [[[x, y] for x in range(9)] for y in range(7)]
    graph = walked(*rows, *map(list, zip(*rows, strict=True)))
    plain, wide = (
        graph.routes(node(graph, 1, 3), True, snag).to(node(graph, 7, 3))
        for snag in (None, np.array([4.5, 3.5]))
    )
    assert node(graph, 4, 3) in set(plain) - set(wide)


def test_a_line_is_clear_only_away_from_unvisited_cells():
    graph = walked(*([[x, y] for x in range(6)] for y in range(3)))
    assert not graph.is_clear(np.array([1.5, 0.5]), np.array([1.5, 1.5]))  # a thin wall, perhaps
    ends = np.array([[4.5, 1.5], [5.5, 1.5], [4.5, 2.5], [9.0, 9.0]])
    assert [graph.is_clear(np.array([1.5, 1.5]), x) for x in ends] == [True, False, False, False]


def test_a_far_waypoint_evens_out_a_zigzag_but_cuts_no_corner():
    rows = [[[x, y] for x in range(-2, 7)] for y in range(-2, 7)]
    graph = walked(*rows, *map(list, zip(*rows, strict=True)))
    zigzag = np.array([[0, 0], [1, 0.2], [2, -0.2], [3, 0.2], [4, -0.2], [5, 0]])
    assert next_waypoint(graph, zigzag, far=True)[0][0] > 3.5
    corner = np.array([[0.0, 0], [1, 0], [1, 4]])
    assert next_waypoint(graph, corner, far=True)[0].tolist() == [1, 0.5]


def test_a_waypoint_lies_along_the_route():
    points = np.array([[0.0, 0], [1, 0], [1, 2]])
    assert [ahead(points, x)[0].tolist() for x in (1.5, 9)] == [[1, 0.5], [1, 2]]
    assert ahead(points, 0)[1] == 3
