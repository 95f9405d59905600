/** Tracing a value from the selection, a sink or a step, and pinning the trace. */
import { window } from "vscode";
import { exactSelectionIn } from "../places";
import type { Direction, Place, Trace } from "../protocol";
import type { TraceView } from "../views/trace";
import type { Subject } from "../views/tree";
import { activeFile, given, lacking } from "./asking";
import type { Commands, Kit } from "./kit";

export function traceCommands({ operations }: Kit, view: TraceView): Commands {
  function current(step?: Place): Place {
    return step && !view.isOutdated(step)
      ? step
      : lacking("The code has changed since this trace. Trace it again from the editor.");
  }

  function startOf({ step, sink }: Subject): Place {
    if (step) {
      return current(step);
    }
    if (sink) {
      return sink;
    }
    activeFile();
    return exactSelectionIn(given(window.activeTextEditor));
  }

  async function trace(subject: Subject, direction: Direction): Promise<void> {
    const { uri, range } = startOf(subject);
    const root = subject.root ?? uri;
    const fields = { root, uri, range, direction };
    const found = await operations.runSlowly<Omit<Trace, "root">>("Tracing", "trace", fields);
    await view.show({ ...given(found), root });
  }

  return {
    traceBack: (subject) => trace(subject, "back"),
    traceForward: (subject) => trace(subject, "forward"),

    async pinTrace() {
      const { root, place, direction, steps } = view.trace ?? lacking("Trace a value first.");
      // The server traces again from the place, so only the start must still be where it was.
      current(steps[0]);
      await operations.runSlowly("Pinning the trace", "evidence.add", {
        root,
        trace: place,
        direction,
        announce: true,
      });
    },
  };
}
