/** Wording that several views share. */
import type { Guard, Pin } from "./protocol";

export const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export const oneLine = (text: string) => text.replace(/\s+/g, " ").trim();

export const capitalised = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

export const fileName = (path: string) =>
  path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1);

export const lineOf = ({ location }: Pick<Guard, "location">) =>
  `${fileName(location.file_path)}:${location.start_line}`;

/** Notifications, prompts and labels read `[a](command:b)` as a link and `$(c)` as an icon. */
export const inert = (text: string) => text.replace(/([\]$])\(/g, "$1\u200b(");

export const isStale = (pin: Pin) => pin.anchor.status !== "fresh" && pin.anchor.status !== "moved";

export const isPutAway = (pin: Pin) => pin.state === "archived" || pin.state === "deleted";

/** Such as `db.py:10-14`, for where there is no room for the folders. */
export const shortPlace = ({ place }: { place: string }) => fileName(place);
