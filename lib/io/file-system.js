'use strict';

const fs = require('node:fs');
const { sep: separator } = require('node:path');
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

/** @param {fs.Stats} stats */
function typeOf(stats) {
  if (stats.isFile()) return FileType.Regular;
  if (stats.isDirectory()) return FileType.Directory;
  if (stats.isBlockDevice()) return FileType.Block;
  if (stats.isCharacterDevice()) return FileType.Character;
  if (stats.isFIFO()) return FileType.FIFO;
  return stats.isSocket() ? FileType.Socket : FileType.Unknown;
}

/** @type {typeof Public.stat} */
function stat(file) {
  // No file has NUL in its name. A server that takes paths from URLs should answer 404, not throw.
  if (typeof file === 'string' && file.includes('\0')) {
    return Promise.resolve({ type: FileType.NotFound });
  }
  const path = checkPath(file);
  return new Promise((resolve, reject) => {
    fs.stat(path, (error, stats) => {
      if (error && MISSING.includes(error.code ?? '')) return resolve({ type: FileType.NotFound });
      if (error) return reject(error);
      const permissions = stats.mode & Permissions.Mask;
      resolve({ type: typeOf(stats), permissions, lastModified: stats.mtime });
    });
  });
}

module.exports = { FileType, Permissions, absolute, join, separator, stat };
