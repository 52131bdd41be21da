/** A character's Shift JIS code, if JIS X 0208 has it. Pass this function as `toSJISFunc`. */
declare function toSJIS(character: string): number | undefined;

export = toSJIS;
