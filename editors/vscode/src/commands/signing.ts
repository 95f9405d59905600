/** Choosing a key, trusting a signer, and verifying a bundle. */
import { QuickPickItemKind, ThemeIcon, window } from "vscode";
import { type Buttons, fail, invoking, say, warn } from "../messages";
import { showRendered } from "../pages";
import type { Change, SigningKey, Verification } from "../protocol";
import { inert } from "../words";
import { given, lacking } from "./asking";
import { bundleIn, frontOf } from "./bundles";
import type { Commands, Kit } from "./kit";

const NOTIFIERS = { ok: say, warning: warn, error: fail };

export function signingCommands(kit: Kit): Commands {
  const { operations, targets, pages } = kit;

  return {
    async chooseKey(subject) {
      const root = await targets.root(subject);
      const { keys, message } = given(
        await operations.run<{ keys: SigningKey[]; message: string }>("key.list", { root }),
      );
      if (keys.length === 0) {
        lacking(message);
      }
      const items = [
        ...keys.map((key) => ({
          label: inert(key.label),
          description: inert([key.chosen && "current", key.description].filter(Boolean).join(" · ")),
          detail: key.description?.includes(key.fingerprint) ? undefined : key.fingerprint,
          iconPath: new ThemeIcon("key"),
          fields: { key: key.value },
        })),
        { label: "", kind: QuickPickItemKind.Separator, fields: {} },
        { label: "Do not sign", iconPath: new ThemeIcon("circle-slash"), fields: { none: true } },
      ];
      const placeHolder = "Sign your bundles and reports with";
      const { fields } = given(await window.showQuickPick(items, { placeHolder, matchOnDescription: true }));
      const chosen = given(await operations.run<Change>("key.choose", { root, ...fields }));
      const next = {
        "Assemble Bundle": invoking("assemble", subject),
        "Write Report…": invoking("writeReport", { root }),
      };
      operations.tell({ ...chosen, root }, "key" in fields ? next : {});
    },

    async trustSigner(subject) {
      const from = await frontOf(kit, subject);
      // The server refuses a bundle that another signer's has replaced since it was verified.
      const fields = { ...bundleIn(from), fingerprint: subject.fingerprint };
      const trusted = given(await operations.run<Change>("key.trust", fields));
      operations.tell({ ...trusted, root: from.root }, { "Verify Again": invoking("verify", from) });
    },

    async trustKey(subject) {
      await operations.prompt({
        command: "claimant.key.trust",
        arguments: { root: await targets.root(subject), announce: true },
        fields: [
          {
            name: "public_key",
            prompt: "The signer's public key (ssh-ed25519 AAAA…), or the path of its file",
          },
        ],
      });
    },

    async distrustSigner(subject) {
      await operations.run("key.distrust", { root: await targets.root(subject), announce: true });
    },

    async verify(subject) {
      const from = await frontOf(kit, subject);
      const { summary, level, signature, fingerprint, page } = given(
        await operations.run<Verification>("verify", { ...bundleIn(from), fresh: true }),
      );
      // A page that is still open would otherwise go on showing the last result.
      const shown = pages.put(from.root, "Verification.md", page, from);
      const buttons: Buttons = { "Show Checks": () => showRendered(shown) };
      if (signature === "unknown") {
        buttons["Trust This Signer…"] = invoking("trustSigner", { ...from, fingerprint });
      }
      NOTIFIERS[level](summary, buttons);
    },
  };
}
