import type { Knowledge } from "../knowledge";
import type { Operations } from "../operations";
import type { Pages } from "../pages";
import type { Questions } from "../questions";
import type { ReportPanel } from "../report/panel";
import type { Subject } from "../views/tree";
import type { Targets } from "./targets";

export type Commands = Record<string, (subject: Subject) => unknown>;

export interface Kit {
  operations: Operations;
  knowledge: Knowledge;
  targets: Targets;
  pages: Pages;
  reports: ReportPanel;
  questions: Questions;
}
