'use strict';

const fs = require('node:fs');
const { sep: separator } = require('node:path');
const { addon } = require('../native/addon.js');
const { setImmediate } = require('../timers.js');
const { absolute, checkPath, join } = require('./paths.js');

/** @import * as Public from '../../types/file-system.js' */

/** @type {typeof Public.FileType} */
const FileType = Object.freeze({
  NotFound: 1,
  Regular: 2,
  Directory: 3,
  Symlink: 4,
  Block: 5,
  Character: 6,
  FIFO: 7,
  Socket: 8,
  Reparse: 9,
  Unknown: 10,
});

/** @type {typeof Public.Permissions} */
const Permissions = Object.freeze({
  OwnerRead: 0o400,
  OwnerWrite: 0o200,
  OwnerExec: 0o100,
  OwnerAll: 0o700,
  GroupRead: 0o40,
  GroupWrite: 0o20,
  GroupExec: 0o10,
  GroupAll: 0o70,
  OthersRead: 0o4,
  OthersWrite: 0o2,
  OthersExec: 0o1,
  OthersAll: 0o7,
  AllAll: 0o777,
  SetUID: 0o4000,
  SetGID: 0o2000,
  StickyBit: 0o1000,
  Mask: 0o7777,
  AddPermissions: 0x1000,
  RemovePermissions: 0x2000,
  SymlinkPermissions: 0x4000,
  Unknown: 0xffff,
});

const MISSING = ['ENOENT', 'ENOTDIR', 'ENAMETOOLONG'];

const { S_IFBLK, S_IFCHR, S_IFDIR, S_IFIFO, S_IFMT, S_IFREG, S_IFSOCK } = fs.constants;
const TYPES = new Map([
  [S_IFREG, FileType.Regular],
  [S_IFDIR, FileType.Directory],
  [S_IFBLK, FileType.Block],
  [S_IFCHR, FileType.Character],
  [S_IFIFO, FileType.FIFO],
  [S_IFSOCK, FileType.Socket],
]);

/**
 * @param {number} mode
 * @param {Date} lastModified
 */
function describe(mode, lastModified) {
  const type = TYPES.get(mode & S_IFMT) ?? FileType.Unknown;
  return { type, permissions: mode & Permissions.Mask, lastModified };
}

/** @type {typeof Public.stat} */
function stat(file) {
  // No file has NUL in its name. A server that takes paths from URLs should answer 404, not throw.
  if (typeof file === 'string' && file.includes('\0')) {
    return Promise.resolve({ type: FileType.NotFound });
  }
  const path = checkPath(file);
  return new Promise((resolve, reject) => {
    const cached = addon.statCached(path);
    // Resolving at once would let a loop that polls a file hold the event loop.
    if (cached)
      return void setImmediate(resolve, describe(cached[0], new Date(Math.round(cached[1]))));
    fs.stat(path, (error, stats) => {
      if (error && MISSING.includes(error.code ?? '')) return resolve({ type: FileType.NotFound });
      if (error) return reject(error);
      resolve(describe(stats.mode, stats.mtime));
    });
  });
}

module.exports = { FileType, Permissions, absolute, join, separator, stat };
