/** A browser has no keychain. */
import AsyncStorage from "@react-native-async-storage/async-storage";

export const { getItem: getItemAsync, setItem: setItemAsync, removeItem: deleteItemAsync } = AsyncStorage;
