/** The manual's pages, which ship with the extension and the server, and open as Markdown previews. */
import { commands, type Diagnostic, type Hover, MarkdownString, Uri } from "vscode";
import { PREFIX } from "./messages";

export const OPEN_PAGE = `${PREFIX}openClaimTypePage`;

const CLAIM_TYPE_PAGE = /^file:[^?#]*\/claim-types\/[\w-]+\.md$/;

export const preview = (page: Uri) => commands.executeCommand("markdown.showPreviewToSide", page);

/** A link can call this with anything, so it opens nothing but such a page. */
export async function openClaimTypePage(address: unknown): Promise<void> {
  if (typeof address === "string" && CLAIM_TYPE_PAGE.test(address)) {
    await preview(Uri.parse(address));
  }
}

const commandFor = (address: string) =>
  Uri.from({ scheme: "command", path: OPEN_PAGE, query: JSON.stringify([address]) });

/** A plain link would open the page's source. */
export function withPageLinks(hover: Hover | null | undefined): Hover | null | undefined {
  for (const part of hover?.contents ?? []) {
    if (part instanceof MarkdownString) {
      part.value = part.value.replace(/(?<!\\)\]\((file:[^()\s]+)\)/g, (link, address) =>
        CLAIM_TYPE_PAGE.test(address) ? `](${commandFor(address)})` : link,
      );
      part.isTrusted = { enabledCommands: [OPEN_PAGE] };
    }
  }
  return hover;
}

export function withPageTarget(diagnostic: Diagnostic): Diagnostic {
  const { code } = diagnostic;
  if (typeof code === "object" && CLAIM_TYPE_PAGE.test(`${code.target}`)) {
    diagnostic.code = { value: code.value, target: commandFor(`${code.target}`) };
  }
  return diagnostic;
}
