/// <reference types="node" />

export const FileType: Readonly<{
  NotFound: 1;
  Regular: 2;
  Directory: 3;
  Symlink: 4;
  Block: 5;
  Character: 6;
  FIFO: 7;
  Socket: 8;
  Reparse: 9;
  Unknown: 10;
}>;

/** The POSIX mode bits, and the flags that Nexus.js has beside them. */
export const Permissions: Readonly<
  Record<
    | `${'Owner' | 'Group' | 'Others'}${'Read' | 'Write' | 'Exec' | 'All'}`
    | `${'Add' | 'Remove' | 'Symlink'}Permissions`
    | 'AllAll'
    | 'SetUID'
    | 'SetGID'
    | 'StickyBit'
    | 'Mask'
    | 'Unknown',
    number
  >
>;

export type FileStatus =
  | { type: typeof FileType.NotFound; permissions?: undefined; lastModified?: undefined }
  | {
      type: (typeof FileType)[Exclude<keyof typeof FileType, 'NotFound'>];
      permissions: number;
      lastModified: Date;
    };

/** Follows symbolic links. A path that leads to nothing resolves, to `{ type: NotFound }`. */
export function stat(path: string | URL): Promise<FileStatus>;

/** Joins with one separator. It keeps `.` and `..`, and an absolute part does not start anew. */
export function join(...parts: (string | URL)[]): string;

/** {@link join}, after the working directory if the result is relative. */
export function absolute(...parts: (string | URL)[]): string;

export const separator: string;
