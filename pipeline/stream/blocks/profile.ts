export { NO_PROFILE, type Profile, showProfile } from '../../../schemas/records/profile.ts';
