export { backUpDataFolder } from '../runtime/embedded/backup.ts';
