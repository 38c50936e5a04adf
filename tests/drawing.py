"""The output of qfarm graph, as Graphviz reads it."""

import json
import subprocess


def graphviz(dot, output_format):
    done = subprocess.run(
        ["dot", f"-T{output_format}"], input=dot, capture_output=True, text=True, check=True
    )
    assert done.stderr == ""
    return done.stdout


def lines_of(item):
    return [step["text"] for step in item.get("_ldraw_", []) if step["op"] == "T"]


class Drawing:
    """Boxes go by their first line, after those of the frames around them."""

    def __init__(self, dot):
        graph = json.loads(graphviz(dot, "json"))
        frames = graph["objects"][: graph["_subgraph_cnt"]]
        self.frames = [lines_of(frame)[0] for frame in frames]
        self.boxes = {}
        for box in graph["objects"][len(frames) :]:
            around = [frame for frame in frames if box["_gvid"] in frame["nodes"]]
            path = [lines_of(frame)[0].split(",")[0] for frame in around]
            box["lines"] = lines_of(box) or [f"({box['shape']})"]
            if path[-1:] != box["lines"][:1]:
                path.append(box["lines"][0])
            box["path"] = ".".join(path)
            self.boxes.setdefault(box["path"], box)
        self.arcs = []
        for arc in graph.get("edges", []):
            ends = [graph["objects"][arc[end]] for end in ("tail", "head")]
            arc["from"], arc["to"] = ends[:: -1 if arc.get("dir") == "back" else 1]
            self.arcs.append(arc)

    def ways(self):
        return {
            " ".join([a["from"]["path"], ">", a["to"]["path"], *lines_of(a)]) for a in self.arcs
        }

    def arc(self, start, end):
        (arc,) = (a for a in self.arcs if (a["from"]["path"], a["to"]["path"]) == (start, end))
        return arc

    def passage(self, start, end):
        arc = self.arc(start, end)
        kinds = {"dashed": "out of a wait", "dotted": "timeout"}
        return kinds.get(
            arc.get("style"), "takes time" if arc.get("penwidth") == "2.2" else "at once"
        )

    def notes(self, path):
        return ", ".join(self.boxes[path]["lines"][1:])

    def figure(self, path):
        box = self.boxes[path]
        return box["shape"], box.get("orientation"), box.get("fillcolor"), box.get("peripheries")
